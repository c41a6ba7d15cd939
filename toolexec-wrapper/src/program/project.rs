//! Whether a program is built as part of the Go project around it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Source;

#[derive(Hash)]
pub(super) struct Project {
    /// Where in it the program is.
    pub folder: PathBuf,
    /// Of the module that the folder is in.
    pub root: Option<PathBuf>,
    pub work_file: Option<PathBuf>,
}

impl Project {
    /// A text joins only for the project's packages, so that a broken `go.mod` stops no other.
    pub fn of(source: &Source) -> Option<Self> {
        match source {
            Source::Folder(folder) => Some(Self::around(folder)).filter(|it| it.root.is_some()),
            Source::File(_) => None,
            Source::Text(text) => {
                let project = Self::around(&env::current_dir().ok()?);
                let (modules, text) = (project.modules(), String::from_utf8_lossy(text));
                let is_own =
                    |import: &str| modules.iter().any(|it| Path::new(import).starts_with(it));
                imports(&text).any(is_own).then_some(project)
            }
        }
    }

    /// The path of the module that `folder` is in.
    pub fn module_at(folder: &Path) -> Option<String> {
        module_path(&Self::around(folder).root?)
    }

    fn around(folder: &Path) -> Self {
        // Go ignores a go.mod in the temp folder itself.
        let is_root = |it: &&Path| it.join("go.mod").is_file() && *it != env::temp_dir();
        let work_file = match env::var_os("GOWORK") {
            Some(work) if !work.is_empty() && work != "auto" => {
                (work != "off").then(|| work.into())
            }
            _ => folder
                .ancestors()
                .map(|it| it.join("go.work"))
                .find(|it| it.is_file()),
        };
        Self {
            folder: folder.to_owned(),
            root: folder.ancestors().find(is_root).map(Path::to_owned),
            work_file,
        }
    }

    /// Its own module's path, and those of the folders that it names in `use` and `replace` lines.
    fn modules(&self) -> Vec<String> {
        let mut modules = Vec::from_iter(self.root.as_deref().and_then(module_path));
        let mod_file = self.root.as_ref().map(|root| root.join("go.mod"));
        for file in mod_file.iter().chain(&self.work_file) {
            let text = fs::read_to_string(file).unwrap_or_default();
            let lines = text.lines().filter_map(|line| line.split("//").next());
            let last_words = lines.filter_map(|line| line.split_whitespace().last());
            let folders = last_words.map(|word| file.with_file_name(word.trim_matches('"')));
            modules.extend(folders.filter_map(|folder| module_path(&folder)));
        }
        modules
    }
}

fn module_path(root: &Path) -> Option<String> {
    let text = fs::read_to_string(root.join("go.mod")).ok()?;
    let rest = text
        .lines()
        .find_map(|line| line.trim_start().strip_prefix("module"))?;
    Some(rest.split_whitespace().next()?.trim_matches('"').to_owned())
}

/// The strings that stand before the first declaration.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let is_declaration = |part: &&str| {
        let first = part.split([' ', '\t', '(']).find(|word| !word.is_empty());
        matches!(first, Some("func" | "var" | "const" | "type"))
    };
    let code = text.lines().filter_map(|line| line.split("//").next());
    let head = code
        .flat_map(|line| line.split(';'))
        .take_while(move |part| !is_declaration(part));
    head.flat_map(|part| part.split(['"', '`']).skip(1).step_by(2))
}
