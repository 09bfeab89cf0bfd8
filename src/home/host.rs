//! What the system calls this machine.

/// The host name without its domain, which changes with the network on a laptop.
pub fn name() -> Option<String> {
    let full_name = full_name()?;
    let name = full_name.trim().split('.').next()?;
    (!name.is_empty()).then(|| name.into())
}

#[cfg(target_os = "linux")]
fn full_name() -> Option<String> {
    std::fs::read_to_string("/proc/sys/kernel/hostname").ok()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn full_name() -> Option<String> {
    let output = std::process::Command::new("/bin/hostname").output().ok()?;
    String::from_utf8(output.stdout).ok()
}

#[cfg(not(unix))]
fn full_name() -> Option<String> {
    std::env::var("COMPUTERNAME").ok()
}
