//! The names of objects, which carry their sizes and checksums.

use std::fmt;

use crate::model::Digest;

/// The folder of a remote that an object lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// Only what the first release reads, since anything else would stop its sync.
    V1,
    /// The rest: other agents' sessions, and records of newer types.
    V2,
}

impl Layout {
    pub const ALL: [Self; 2] = [Self::V1, Self::V2];

    pub fn folder(self) -> &'static str {
        match self {
            Self::V1 => "sessions-v1",
            Self::V2 => "sessions-v2",
        }
    }
}

/// `<group>/<sequence>-<size>-<hash>.zst[.age]`. A group is a session's id, `memories`, or a
/// kind of archive-wide object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub group: String,
    /// Above that of every object that its writer had seen in the group.
    pub sequence: u32,
    pub layout: Layout,
    pub size: u64,
    pub hash: Digest,
    pub is_encrypted: bool,
}

impl Name {
    /// Takes a path below the layout's folder. `None` for anything that is no object, such as a
    /// file that Syncthing is still receiving.
    pub fn parse(layout: Layout, path: &str) -> Option<Self> {
        let (group, file) = path.split_once('/')?;
        let mut parts = file.split(['-', '.']);
        let name = Self {
            group: group.into(),
            sequence: parts.next()?.parse().ok()?,
            layout,
            size: parts.next()?.parse().ok()?,
            hash: parts.next()?.parse().ok()?,
            is_encrypted: file.ends_with(".age"),
        };
        (name.path_in_layout() == path).then_some(name)
    }

    /// From the top of the remote.
    pub fn path(&self) -> String {
        format!("{}/{}", self.layout.folder(), self.path_in_layout())
    }

    fn path_in_layout(&self) -> String {
        let Self {
            group,
            sequence,
            size,
            hash,
            ..
        } = self;
        let extension = if self.is_encrypted { "zst.age" } else { "zst" };
        format!("{group}/{sequence:06}-{size}-{hash}.{extension}")
    }
}

/// As the sync state and other objects refer to it. The first release names no folder there.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.layout {
            Layout::V1 => f.write_str(&self.path_in_layout()),
            Layout::V2 => f.write_str(&self.path()),
        }
    }
}
