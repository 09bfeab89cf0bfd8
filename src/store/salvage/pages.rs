//! Reads the records of a damaged database from its pages, as <https://sqlite.org/fileformat.html>
//! lays them out.
//!
//! SQLite stops at the first bad page of a table, and cannot reach what lies below a bad inner
//! page. Our files have a pointer map, which names each page's parent, so here a bad page costs
//! only the records on it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rusqlite::types::Value;

use super::record::{self, Bytes};
use crate::error::{At, Result};

/// Every release has made its files with this size, so a lost header need not tell it.
const PAGE_SIZE: usize = 8192;
const FILE_HEADER_BYTES: usize = 100;
const PAGE_NUMBER_BYTES: usize = 4;

const FIRST_MAP_PAGE: u32 = 2;
const MAP_ENTRY_BYTES: usize = 5;
/// The type of a map entry for a page of a tree that is not its root.
const MAP_TREE_PAGE: u8 = 5;
/// SQLite keeps its locks at the first gigabyte, and stores nothing in this page.
const LOCK_PAGE: u32 = (1 << 30) / PAGE_SIZE as u32 + 1;

/// What a tree is ordered by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    /// An ordinary table, whose records are all in its leaves.
    RowIds,
    /// An index or a table without row ids, whose inner pages hold records too.
    Records,
}

pub struct Record {
    pub row_id: Option<i64>,
    pub values: Vec<Value>,
}

pub struct Pages {
    file: File,
    path: PathBuf,
    count: u32,
    /// The pages below each inner page, according to the pointer map.
    children: HashMap<u32, Vec<u32>>,
}

/// A page of a tree.
struct Node<'a> {
    is_leaf: bool,
    last_child: Option<u32>,
    /// The page from the start of each cell on.
    cells: Vec<&'a [u8]>,
}

impl Pages {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).at(path)?;
        let count = file.metadata().at(path)?.len() / PAGE_SIZE as u64;
        let mut pages = Self {
            file,
            path: path.into(),
            count: u32::try_from(count).unwrap_or(u32::MAX),
            children: HashMap::default(),
        };
        pages.read_pointer_map()?;
        Ok(pages)
    }

    fn read_pointer_map(&mut self) -> Result<()> {
        let interval = PAGE_SIZE / MAP_ENTRY_BYTES + 1;
        for place in (FIRST_MAP_PAGE..=self.count).step_by(interval) {
            let map_page = place + u32::from(place == LOCK_PAGE);
            let map = self.page(map_page)?;
            let (entries, _) = map.as_chunks::<MAP_ENTRY_BYTES>();
            for (page, [kind, parent @ ..]) in (map_page + 1..=self.count).zip(entries) {
                if *kind == MAP_TREE_PAGE {
                    let parent = u32::from_be_bytes(*parent);
                    self.children.entry(parent).or_default().push(page);
                }
            }
        }
        Ok(())
    }

    /// Empty for a page that the file does not have.
    fn page(&self, number: u32) -> Result<Vec<u8>> {
        if number == 0 || number > self.count {
            return Ok(Vec::new());
        }
        let mut file = &self.file;
        let mut page = vec![0; PAGE_SIZE];
        let start = u64::from(number - 1) * PAGE_SIZE as u64;
        file.seek(SeekFrom::Start(start)).at(&self.path)?;
        file.read_exact(&mut page).at(&self.path)?;
        Ok(page)
    }

    /// Visits every readable record of a tree. `visit` answers whether it was a valid one. Returns
    /// the number of pages on which records were lost.
    pub fn walk(
        &self,
        root: u32,
        keys: Keys,
        visit: &mut dyn FnMut(Record) -> Result<bool>,
    ) -> Result<usize> {
        let mut damaged = 0;
        let mut seen = HashSet::default();
        let mut waiting = vec![root];
        while let Some(number) = waiting.pop() {
            if !seen.insert(number) {
                continue;
            }
            let page = self.page(number)?;
            let mapped = self.children.get(&number).map_or(&[][..], Vec::as_slice);
            let Some(node) = Node::parse(&page, number, keys) else {
                let held_only_pointers = keys == Keys::RowIds && !mapped.is_empty();
                damaged += usize::from(!held_only_pointers);
                waiting.extend(mapped);
                continue;
            };
            if !node.is_leaf {
                // The map makes up for a single pointer that is wrong.
                waiting.extend(mapped);
                waiting.extend(node.children().into_iter().rev());
            }
            if node.is_leaf || keys == Keys::Records {
                damaged += usize::from(!self.visit_cells(&node, keys, visit)?);
            }
        }
        Ok(damaged)
    }

    /// True if all of them were valid.
    fn visit_cells(
        &self,
        node: &Node,
        keys: Keys,
        visit: &mut dyn FnMut(Record) -> Result<bool>,
    ) -> Result<bool> {
        let mut are_valid = true;
        for cell in &node.cells {
            are_valid &= match self.record(node, cell, keys)? {
                Some(record) => visit(record)?,
                None => false,
            };
        }
        Ok(are_valid)
    }

    fn record(&self, node: &Node, cell: &[u8], keys: Keys) -> Result<Option<Record>> {
        let Some(cell) = Cell::parse(cell, node, keys) else {
            return Ok(None);
        };
        let mut payload = cell.local.to_vec();
        let mut next = cell.overflow;
        let mut seen = HashSet::default();
        while payload.len() < cell.size {
            let page = self.page(next)?;
            let Some((pointer, content)) = page.split_first_chunk() else {
                return Ok(None);
            };
            // Nothing that we store has a whole page of zeros, so such a page has been wiped.
            if !seen.insert(next) || page.iter().all(|byte| *byte == 0) {
                return Ok(None);
            }
            payload.extend(content);
            next = u32::from_be_bytes(*pointer);
        }
        payload.truncate(cell.size);
        Ok(record::values(&payload).map(|values| Record {
            row_id: cell.row_id,
            values,
        }))
    }
}

impl<'a> Node<'a> {
    fn parse(page: &'a [u8], number: u32, keys: Keys) -> Option<Self> {
        let start = if number == 1 { FILE_HEADER_BYTES } else { 0 };
        let mut header = Bytes(page.get(start..)?);
        let is_leaf = match (header.unsigned(1)?, keys) {
            (2, Keys::Records) | (5, Keys::RowIds) => false,
            (10, Keys::Records) | (13, Keys::RowIds) => true,
            _ => return None,
        };
        let _first_free_block = header.take(2)?;
        let cell_count = header.unsigned(2)?;
        let _content_start_and_fragments = header.take(3)?;
        let last_child = if is_leaf {
            None
        } else {
            Some(header.page_number()?)
        };
        let mut cells = Vec::new();
        for _ in 0..cell_count {
            let offset = header.unsigned(2)? as usize;
            cells.push(page.get(offset..).unwrap_or_default());
        }
        Some(Self {
            is_leaf,
            last_child,
            cells,
        })
    }

    fn children(&self) -> Vec<u32> {
        let cells = self.cells.iter();
        let pointers = cells.filter_map(|cell| Bytes(cell).page_number());
        pointers.chain(self.last_child).collect()
    }
}

struct Cell<'a> {
    row_id: Option<i64>,
    /// Of the whole payload.
    size: usize,
    /// The part of the payload that is on this page.
    local: &'a [u8],
    /// The page with the next part, or 0.
    overflow: u32,
}

impl<'a> Cell<'a> {
    fn parse(cell: &'a [u8], node: &Node, keys: Keys) -> Option<Self> {
        let mut bytes = Bytes(cell);
        if !node.is_leaf {
            bytes.take(PAGE_NUMBER_BYTES)?;
        }
        let size = usize::try_from(bytes.varint()?).ok()?;
        let row_id = match keys {
            Keys::RowIds => Some(bytes.varint()?.cast_signed()),
            Keys::Records => None,
        };
        let local = bytes.take(local_size(size, keys))?;
        let overflow = if local.len() < size {
            bytes.page_number()?
        } else {
            0
        };
        Some(Self {
            row_id,
            size,
            local,
            overflow,
        })
    }
}

/// How much of a payload stays on its own page. The formulas are those of the file format.
fn local_size(size: usize, keys: Keys) -> usize {
    let least = (PAGE_SIZE - 12) * 32 / 255 - 23;
    let most = match keys {
        Keys::RowIds => PAGE_SIZE - 35,
        Keys::Records => (PAGE_SIZE - 12) * 64 / 255 - 23,
    };
    if size <= most {
        return size;
    }
    let surplus = least + (size - least) % (PAGE_SIZE - PAGE_NUMBER_BYTES);
    if surplus <= most { surplus } else { least }
}
