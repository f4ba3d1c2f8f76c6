//! Packs text files into a ZIP archive, uncompressed.

use lagline_views::TextFile;

/// Version 2.0, names in UTF-8, stored, and dated 1980-01-01 00:00.
const COMMON: [u16; 5] = [20, 1 << 11, 0, 0, 0x21];

/// With every file inside `folder`. `None` past what the format counts to.
pub fn zip(folder: &str, files: &[TextFile]) -> Option<Vec<u8>> {
    let (mut archive, mut directory) = (vec![], vec![]);
    for TextFile { path, text } in files {
        let name = format!("{folder}/{path}");
        let size = u32::try_from(text.len()).ok()?;
        let mut header = COMMON.map(u16::to_le_bytes).concat();
        header
            .extend([crc32fast::hash(text.as_bytes()), size, size].map(u32::to_le_bytes).concat());
        header.extend([u16::try_from(name.len()).ok()?, 0].map(u16::to_le_bytes).concat());
        let (offset, name) = (u32::try_from(archive.len()).ok()?.to_le_bytes(), name.as_bytes());
        directory.extend([&b"PK\x01\x02\x14\0"[..], &header, &[0; 10], &offset, name].concat());
        archive.extend([&b"PK\x03\x04"[..], &header, name, text.as_bytes()].concat());
    }
    let count = u16::try_from(files.len()).ok()?.to_le_bytes();
    let size = u32::try_from(directory.len()).ok()?.to_le_bytes();
    let offset = u32::try_from(archive.len()).ok()?.to_le_bytes();
    Some(
        [&archive[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &size, &offset, &[0; 2]]
            .concat(),
    )
}
