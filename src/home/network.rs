//! Recognises network file systems. SQLite's WAL mode needs memory that all users of the file
//! share, which these cannot give.

use std::path::Path;

use crate::files;
use crate::platform::Platform;

/// The name of the network file system that `folder` is on, if it is on one.
pub fn file_system_of(folder: &Path) -> Option<&'static str> {
    // The real path also shows the share behind a drive letter.
    let folder = files::real_path(folder);
    if Platform::CURRENT.is_on_network_share(&folder.to_string_lossy()) {
        return Some("a network share");
    }
    mounted_at(&folder)
}

#[cfg(target_os = "linux")]
fn mounted_at(folder: &Path) -> Option<&'static str> {
    // The magic numbers of statfs(2).
    const NFS: u32 = 0x6969;
    const SMB: u32 = 0x517b;
    const SMB2: u32 = 0xfe53_4d42;
    const CIFS: u32 = 0xff53_4d42;
    const V9FS: u32 = 0x0102_1997;
    const CEPH: u32 = 0x00c3_6400;
    const FUSE: u32 = 0x6573_5546;

    match rustix::fs::statfs(folder).ok()?.f_type as u32 {
        NFS => Some("NFS"),
        SMB | SMB2 | CIFS => Some("SMB"),
        V9FS => Some("9P"),
        CEPH => Some("Ceph"),
        FUSE if is_on_shared_fuse_mount(folder) => Some("a shared FUSE mount"),
        _ => None,
    }
}

/// FUSE also serves local disks, and only the table of mounts tells them apart.
#[cfg(target_os = "linux")]
fn is_on_shared_fuse_mount(folder: &Path) -> bool {
    let Ok(Some(mounts)) = files::read_text(Path::new("/proc/mounts")) else {
        return false;
    };
    mounts.lines().any(|line| {
        let fields: Vec<_> = line.split(' ').collect();
        let [_device, mount_point, kind, ..] = fields[..] else {
            return false;
        };
        matches!(kind, "virtiofs" | "fuse.sshfs") && folder.starts_with(mount_point)
    })
}

#[cfg(target_os = "macos")]
fn mounted_at(folder: &Path) -> Option<&'static str> {
    let padded_name = rustix::fs::statfs(folder).ok()?.f_fstypename;
    let name = padded_name.map(|letter| letter as u8);
    match std::ffi::CStr::from_bytes_until_nul(&name).ok()?.to_bytes() {
        b"nfs" => Some("NFS"),
        b"smbfs" => Some("SMB"),
        b"afpfs" => Some("AFP"),
        b"webdav" => Some("WebDAV"),
        _ => None,
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn mounted_at(_: &Path) -> Option<&'static str> {
    None
}
