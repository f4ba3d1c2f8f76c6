//! The files in a stage, and how a statement picks among them.

use std::{fmt, rc::Rc};

use imbl::OrdMap;
use lagline_archive::{As, Bytes, Paged, Text};
use lagline_diagnostic::{Diagnostic, Result, units};
use lagline_functions::Context;
use lagline_value::{Type, Value};
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use crate::convert::Applied;

/// Applies before and after inflating.
pub const MAX_FILE_BYTES: usize = 100_000_000;

pub(crate) fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_FILE_BYTES {
        return Err(Diagnostic::limit("A file is limited to 100 MB, once it is decompressed."));
    }
    Ok(())
}

#[derive(Clone, Serialize, Deserialize)]
pub struct File {
    /// Within its stage. A slash is a character like any other: there are no folders.
    #[serde(with = "As::<Text>")]
    pub path: Rc<str>,
    #[serde(with = "As::<Bytes>")]
    pub bytes: Rc<[u8]>,
    /// In lower-case hex.
    #[serde(with = "As::<Text>")]
    pub md5: Rc<str>,
    /// Milliseconds since 1970.
    pub modified: i64,
    /// A COPY wrote it, and would write it again.
    pub is_unloaded: bool,
}

impl File {
    pub fn new(path: &str, bytes: &[u8], modified: i64) -> Result<Self> {
        check_size(bytes.len())?;
        let md5 = hex::encode(Md5::digest(bytes)).into();
        Ok(Self { path: path.into(), bytes: bytes.into(), md5, modified, is_unloaded: false })
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.path, self.size())
    }
}

/// A stage's files, in order of path.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Files {
    #[serde(with = "As::<Paged<Text>>")]
    by_path: OrdMap<Rc<str>, File>,
    bytes: u64,
}

/// Which files a statement means.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// What comes before a file's path in results: `stage/`, or an external stage's URL.
    pub root: String,
    /// What follows `@stage/`.
    pub prefix: String,
    /// FILES. Each is appended to the prefix, with no slash put between.
    pub names: Option<Vec<String>>,
    /// PATTERN. It must match the whole path, with or without the root.
    pub pattern: Option<String>,
}

impl Files {
    /// Replaces any file at the same path.
    pub fn put(&mut self, file: File) {
        self.remove(&file.path);
        self.bytes += file.size();
        self.by_path.insert(file.path.clone(), file);
    }

    pub fn remove(&mut self, path: &str) {
        self.bytes -= self.by_path.remove(path).map_or(0, |file| file.size());
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.by_path.get(path)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &File> {
        self.by_path.values()
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The files that exist, and the paths in FILES that do not.
    pub fn select(&self, selection: &Selection, cx: &Context) -> Result<(Vec<File>, Vec<String>)> {
        let Selection { root, prefix, names, pattern } = selection;
        if let Some(names) = names {
            let mut paths: Vec<_> = names.iter().map(|name| format!("{prefix}{name}")).collect();
            paths.sort();
            paths.dedup();
            let found = paths.iter().filter_map(|path| self.get(path).cloned()).collect();
            paths.retain(|path| self.get(path).is_none());
            return Ok((found, paths));
        }
        let like = |pattern| Applied::new("REGEXP_LIKE", Type::TEXT, pattern);
        let pattern = pattern.as_deref().map(like).transpose()?;
        let matches = |path: String| match &pattern {
            Some(pattern) => Ok(matches!(pattern.to(&Value::Str(path), cx)?, Value::Bool(true))),
            None => Ok::<_, Diagnostic>(true),
        };
        // A bad pattern is an error even where there is no file to try it on.
        matches(String::new())?;
        let mut found = vec![];
        let from_prefix = self.by_path.range(Rc::from(&**prefix)..);
        for (path, file) in from_prefix.take_while(|(path, _)| path.starts_with(prefix)) {
            cx.budget.spend(units::VISIT)?;
            if matches(path.to_string())? || matches(format!("{root}{path}"))? {
                found.push(file.clone());
            }
        }
        Ok((found, vec![]))
    }
}
