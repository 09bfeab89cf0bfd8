//! Recognises network file systems. SQLite's WAL mode needs memory that all users of the file
//! share, which these cannot give.

use std::path::Path;

/// The name of the network file system that `folder` is on, if it is on one.
#[cfg(target_os = "linux")]
pub fn file_system_of(folder: &Path) -> Option<&'static str> {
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
    let Ok(Some(mounts)) = crate::files::read_text(Path::new("/proc/mounts")) else {
        return false;
    };
    let Ok(folder) = folder.canonicalize() else {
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

/// The name of the network file system that `folder` is on, if its path shows that it is on one.
#[cfg(not(target_os = "linux"))]
pub fn file_system_of(folder: &Path) -> Option<&'static str> {
    let is_unc_path = folder.to_string_lossy().starts_with(r"\\");
    is_unc_path.then_some("a network share")
}
