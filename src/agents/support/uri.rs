//! Editors name folders and files by URI.

use percent_encoding::percent_decode_str;

/// The path in a `file:` URI, or in one of a remote host. Any other text is taken for a path already.
///
/// The URI may come from another system than this one, so no library's notion of a path fits.
pub fn path_of(uri: &str) -> String {
    let Some((_, rest)) = uri.split_once("://") else {
        return uri.into();
    };
    let path = rest.find('/').map_or("", |start| &rest[start..]);
    let path = percent_decode_str(path).decode_utf8_lossy();
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => path[1..].replace('/', "\\"),
        _ => path.into(),
    }
}

#[test]
fn a_uri_of_any_system_gives_its_path() {
    for (uri, path) in [
        ("file:///home/jo/caf%C3%A9%20shop", "/home/jo/café shop"),
        ("file:///c%3A/Users/jo", r"c:\Users\jo"),
        ("vscode-remote://ssh-remote%2Bhost/srv/app", "/srv/app"),
        ("/srv/100%25", "/srv/100%25"),
    ] {
        assert_eq!(path_of(uri), path);
    }
}
