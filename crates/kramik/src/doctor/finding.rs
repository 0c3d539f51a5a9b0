//! What a check concludes, and how it is printed.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Ok,
    /// The check could not be made, and that is to be expected.
    Note,
    /// Customers are answered, but less well, or not for long.
    Warning,
    /// Customers are not answered, or not in order.
    Failure,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub level: Level,
    pub check: &'static str,
    pub fact: String,
    /// Empty only when all is well.
    pub advice: String,
}

/// The name of a check, which makes its findings. Only a pass can go without advice.
#[derive(Clone, Copy)]
pub struct Check(pub &'static str);

impl Check {
    pub fn ok(self, fact: impl Into<String>) -> Finding {
        self.finding(Level::Ok, fact, "")
    }

    pub fn note(self, fact: impl Into<String>, advice: impl Into<String>) -> Finding {
        self.finding(Level::Note, fact, advice)
    }

    pub fn warn(self, fact: impl Into<String>, advice: impl Into<String>) -> Finding {
        self.finding(Level::Warning, fact, advice)
    }

    pub fn fail(self, fact: impl Into<String>, advice: impl Into<String>) -> Finding {
        self.finding(Level::Failure, fact, advice)
    }

    pub fn finding(
        self,
        level: Level,
        fact: impl Into<String>,
        advice: impl Into<String>,
    ) -> Finding {
        Finding { level, check: self.0, fact: fact.into(), advice: advice.into() }
    }
}

pub struct Section {
    pub title: String,
    pub findings: Vec<Finding>,
}

#[derive(Default)]
pub struct Report {
    pub sections: Vec<Section>,
}

impl Report {
    pub fn count(&self, level: Level) -> usize {
        let findings = self.sections.iter().flat_map(|section| &section.findings);
        findings.filter(|finding| finding.level == level).count()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match self.level {
            Level::Ok => "ok",
            Level::Note => "note",
            Level::Warning => "WARN",
            Level::Failure => "FAIL",
        };
        // A fact can quote a remote server, which must not be able to drive the terminal.
        writeln!(f, "  {mark:<5} {:<13} {}", self.check, self.fact.replace(char::is_control, " "))?;
        for line in self.advice.lines() {
            writeln!(f, "{:22}{}", "", line.replace(char::is_control, " "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Section { title, findings } in &self.sections {
            writeln!(f, "{title}")?;
            findings.iter().try_for_each(|finding| finding.fmt(f))?;
            writeln!(f)?;
        }
        let (failures, warnings) = (self.count(Level::Failure), self.count(Level::Warning));
        write!(f, "{}, {}.", counted(failures, "failure"), counted(warnings, "warning"))
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
