"""What the scripts in `packaging/` share. It needs Python 3.11 and no other package."""
