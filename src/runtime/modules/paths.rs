//! Names for files that are the same on every machine.

/// As seen from `folder`, with slashes.
pub fn relative(file: &str, folder: &str) -> String {
    let parts = |path| Vec::from_iter(str::split(path, ['/', '\\']).filter(|it| !it.is_empty()));
    let (file, folder) = (parts(file), parts(folder));
    let shared = file.iter().zip(&folder).take_while(|(one, other)| one == other).count();
    // The way up from an unrelated folder depends on the machine.
    match folder.len() - shared {
        up @ (0..=2) if shared > 0 || up == 0 => "../".repeat(up) + &file[shared..].join("/"),
        _ => file[file.len().saturating_sub(2)..].join("/"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_from_the_folder_of_the_start_where_that_is_near() {
        let named = ["/srv/app/lib/a.js", "/srv/shared/b.js", "/opt/tool/bin/c.js"]
            .map(|it| relative(it, "/srv/app"));
        assert_eq!(named, ["lib/a.js", "../shared/b.js", "bin/c.js"]);
    }
}
