//! The variables from which secrets are read: a file beside the config, and then the process's own.
//!
//! A process's variables never change, and systemd reads an `EnvironmentFile` only when it starts
//! one. So Kramik reads that file itself, each time that it reads the config.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Mutex;

const FILE_NAME: &str = "environment";

/// The names that the file has ever held. The process may have been started with their old values,
/// which must not come back when a line is deleted.
static FROM_FILE: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

#[derive(Default)]
pub struct Environment {
    in_file: HashMap<String, String>,
    /// Why the file, though it exists, was not read.
    pub problem: Option<String>,
}

impl Environment {
    pub fn beside(config: &Path) -> Self {
        let path = config.with_file_name(FILE_NAME);
        if !path.is_file() {
            return Self::default();
        }
        match std::fs::read_to_string(&path) {
            Ok(text) => {
                let in_file = parse(&text);
                FROM_FILE.lock().expect("no holder panics").extend(in_file.keys().cloned());
                Self { in_file, problem: None }
            }
            Err(error) => {
                let problem = Some(format!("cannot read {}: {error}", path.display()));
                Self { in_file: HashMap::new(), problem }
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let is_stale = || FROM_FILE.lock().expect("no holder panics").contains(name);
        self.in_file.get(name).cloned().or_else(|| std::env::var(name).ok().filter(|_| !is_stale()))
    }
}

/// Reads `NAME=value` lines as systemd does, which unlike a shell expands nothing.
fn parse(text: &str) -> HashMap<String, String> {
    let (mut rest, mut variables) = (text.trim_start_matches('\u{feff}'), HashMap::new());
    while !rest.is_empty() {
        let (line, later) = rest.split_once('\n').unwrap_or((rest, ""));
        rest = match line.find('=').filter(|_| !line.trim_start().starts_with(['#', ';'])) {
            Some(at) => {
                let (value, later) = value(&rest[at + 1..]);
                variables.insert(line[..at].trim().to_owned(), value);
                later
            }
            None => later,
        };
    }
    variables
}

/// Returns the value at the start of `text`, and the lines after it.
fn value(text: &str) -> (String, &str) {
    let text = text.trim_start_matches([' ', '\t']);
    let mut quote = text.chars().next().filter(|first| ['\'', '"'].contains(first));
    let (mut letters, mut value) = (text[usize::from(quote.is_some())..].chars(), String::new());
    // Spaces after this length are outside the value.
    let mut length = 0;
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None, '\n') => break,
            (Some(mark), _) if mark == letter => quote = None,
            (None | Some('"'), '\\') => match letters.next() {
                None | Some('\n') => {}
                Some(next) if quote.is_none() || "\"\\`$".contains(next) => value.push(next),
                Some(next) => value.extend([letter, next]),
            },
            _ => value.push(letter),
        }
        if quote.is_some() || !letter.is_ascii_whitespace() {
            length = value.len();
        }
    }
    value.truncate(length);
    (value, letters.as_str())
}

#[test]
fn the_file_is_read_as_systemd_reads_it() {
    let text = "# A=comment\n; B=comment\nno sign\n\n C = pa$$ #word \r\nD='a\\b\nc'\n\
                E=\"a\\\"\\b \" \nF=one\\\ntwo\\\\\nG=it's\nH=first\nH=";
    let expected = [
        ("C", "pa$$ #word"),
        ("D", "a\\b\nc"),
        ("E", "a\"\\b "),
        ("F", "onetwo\\"),
        ("G", "it's"),
        ("H", ""),
    ];
    assert_eq!(parse(text), expected.map(|(name, value)| (name.into(), value.into())).into());
}
