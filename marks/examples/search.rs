//! A small search server: it indexes the text files under a folder, and then answers each word that
//! it is sent with the files that hold it.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::{env, fs};

use coldstart_marks::{in_span, log_modules, mark, ready};

fn main() -> io::Result<()> {
    mark("main");
    let folder = env::args().nth(1).unwrap_or_else(|| ".".to_owned());
    let documents = in_span("files read", || read_all(Path::new(&folder)))?;
    let index = in_span("index built", || index(&documents));
    let listener = TcpListener::bind("127.0.0.1:0")?;
    log_modules();
    ready("listening");

    println!("{} words in {} files, on {}", index.len(), documents.len(), listener.local_addr()?);
    for mut client in listener.incoming().flatten() {
        let mut word = String::new();
        BufReader::new(&client).read_line(&mut word)?;
        for file in index.get(&word.trim().to_lowercase()).into_iter().flatten() {
            writeln!(client, "{}", file.display())?;
        }
    }
    Ok(())
}

fn read_all(folder: &Path) -> io::Result<Vec<(PathBuf, String)>> {
    let mut documents = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_type()?.is_dir() {
            documents.extend(read_all(&entry.path())?);
        } else if let Ok(text) = fs::read_to_string(entry.path()) {
            documents.push((entry.path(), text));
        }
    }
    Ok(documents)
}

fn index(documents: &[(PathBuf, String)]) -> HashMap<String, BTreeSet<&Path>> {
    let mut index = HashMap::<_, BTreeSet<_>>::new();
    for (path, text) in documents {
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            index.entry(word.to_lowercase()).or_default().insert(path.as_path());
        }
    }
    index
}
