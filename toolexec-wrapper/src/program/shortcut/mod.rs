//! Two ways to a program without the go command, both learnt from builds that it did.
//!
//! A *receipt* lists what a binary was built from, and while none of that changes the binary is
//! used again. A *recipe* builds a simple file by calling the compiler and the linker. Neither
//! reports anything: at any doubt or failure the go command takes over, and has the last word.

mod inputs;
mod recipe;
mod stored;
mod watch;

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use gofence_policy_core::Policy;

use self::recipe::Recipe;
use self::stored::hash;
use self::watch::{Input, PROFILE, Watch};
use super::listing::list;
use super::{Module, seal};

const RECEIPT: &str = "receipt";
/// Marks a binary that can have no receipt, so that Go is not asked for one at every run.
const NO_RECEIPT: &str = "no-receipt";

pub(super) struct Shortcuts<'a> {
    module: &'a Module,
    started: SystemTime,
    surroundings: u64,
    loose: LooseFiles<'a>,
}

/// The files of a private module. They are often newer than a watch allows, so their content counts.
#[derive(PartialEq)]
struct LooseFiles<'a> {
    texts: Vec<(&'a Path, Vec<u8>)>,
    /// These show a change that was undone while a build ran.
    states: Vec<u64>,
}

impl<'a> LooseFiles<'a> {
    fn read(module: &'a Module) -> Option<Self> {
        let (mut texts, mut states) = (Vec::new(), Vec::new());
        for file in module.loose_files() {
            // Reading a pipe would take the text away from Go.
            (file.is_file() && !file.with_file_name(PROFILE).exists()).then_some(())?;
            states.push(watch::state(&Input::Path(file.to_owned()))?);
            texts.push((file, fs::read(file).ok()?));
        }
        Some(Self { texts, states })
    }

    /// The only file, if nothing in its name or text speaks to the go command.
    fn simple(&self) -> Option<&'a Path> {
        let [(file, text)] = &self.texts[..] else {
            return None;
        };
        let text = str::from_utf8(text).ok()?;
        // Go builds a file that it is given by name whatever this line says.
        let text = text.strip_prefix("//go:build ignore\n").unwrap_or(text);
        let name = file.file_name()?.to_str()?;
        let is_simple = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !file.to_str()?.contains(char::is_control)
            && !text.contains("//go:")
            && !text.contains("+build");
        is_simple.then_some(file)
    }
}

impl<'a> Shortcuts<'a> {
    pub fn new(module: &'a Module) -> Option<Self> {
        cfg!(unix).then_some(())?;
        Some(Self {
            module,
            started: SystemTime::now(),
            surroundings: inputs::surroundings(module.go_path())?,
            loose: LooseFiles::read(module)?,
        })
    }

    /// Whether the module's binary is now what `go build` would have made it.
    pub fn provide(&self, policy: &Policy) -> bool {
        let receipt = self
            .receipt_key()
            .and_then(|key| stored::read::<Vec<Watch>>(&self.module.entry().join(RECEIPT), key));
        receipt.is_some_and(|watches| watch::all_hold(&watches))
            || self.follow_recipe(policy).is_some()
    }

    fn follow_recipe(&self, policy: &Policy) -> Option<()> {
        let source = self.loose.simple()?;
        let recipe = Recipe::load(self.surroundings)?;
        let watches = recipe.follow(self.module, source, policy, self.key())?;
        seal::write(self.module.entry()).ok()?;
        // The compiler may have read a later text, which need not be simple.
        self.is_undisturbed().then_some(())?;
        self.write_receipt(&watches);
        Some(())
    }

    /// For after a `go build` that succeeded in silence. It costs a `go list`, which a program
    /// that is being worked on is spared until it is run unchanged.
    pub fn learn(&self) -> Option<()> {
        let (module, seen) = (self.module, self.module.witnessed()?);
        let watch = |input| Watch::since(self.started, input);
        let toolchain = inputs::of_toolchain(module.go_path(), &seen)?;
        let mut watches: Vec<_> = toolchain.into_iter().map(watch).collect::<Option<_>>()?;
        let simple = self.loose.simple();
        let recipe = simple.and_then(|it| Recipe::from_build(module, it, &seen, watches.clone()));
        let mark = module.entry().join(NO_RECEIPT);
        if seen.link.is_some() {
            _ = fs::remove_file(&mark);
        }
        if recipe.is_none() && (seen.link.is_some() || mark.exists()) {
            return None;
        }

        let flags = Vec::from_iter(recipe.is_some().then_some("-export"));
        let (packages, _) = list(module, &flags).ok()?;
        // Go has now read the toolchain a second time.
        (self.is_undisturbed() && watches.iter().all(Watch::holds)).then_some(())?;
        if let Some(recipe) = recipe {
            recipe.save(self.surroundings, &packages, self.started);
        }
        let Some(inputs) = inputs::of_program(&packages, module.project()) else {
            return fs::write(mark, "").ok();
        };
        for input in inputs {
            watches.push(watch(input)?);
        }
        self.write_receipt(&watches)
    }

    fn is_undisturbed(&self) -> bool {
        LooseFiles::read(self.module).as_ref() == Some(&self.loose)
    }

    /// The entry stands for the policy, a text, and the project's `go.mod` and `go.sum`.
    fn key(&self) -> u64 {
        let place = (self.module.entry(), self.module.project());
        hash((self.surroundings, place, &self.loose.texts))
    }

    fn receipt_key(&self) -> Option<u64> {
        Some(hash((self.key(), seal::read(self.module.entry())?)))
    }

    fn write_receipt(&self, watches: &[Watch]) -> Option<()> {
        let path = self.module.entry().join(RECEIPT);
        stored::write(&path, self.receipt_key()?, &watches)
    }
}
