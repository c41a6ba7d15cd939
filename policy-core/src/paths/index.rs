//! Every path rule in one tree of names, so that a decision costs the path's depth and not the
//! number of rules.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::links::{Links, Way};
use super::pattern::{Anchor, Form, Name};
use super::resolve::{clean, resolve_with};
use super::store::Stores;
use super::system::{self, fold, names};
use crate::rule::is_about_guards;
use crate::wildcard::{self, Ends};
use crate::{BoundPolicy, PathPattern, Rule};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    /// `allowedPaths`, less a workspace that is not writable.
    Writable,
    Allowed,
    AllowedRead,
    Denied,
    DeniedWrite,
    /// The users' own name patterns, which unlike all else also hold in the scratch folder.
    DeniedName,
    DeniedWriteName,
    /// Of each deny list: the users' own entries, and the guards with the exceptions that name them.
    Own,
    OwnWrite,
    Guards,
    GuardsWrite,
    /// A writable prefix and the folders that lead to it, which may be made.
    Leading,
    /// What is never written and, at [`STORE`], what is not read either.
    Protected,
}

const STORE: u32 = 1;

impl List {
    fn own_and_guards(self) -> Option<(Self, Self)> {
        match self {
            Self::Denied => Some((Self::Own, Self::Guards)),
            Self::DeniedWrite => Some((Self::OwnWrite, Self::GuardsWrite)),
            _ => None,
        }
    }
}

const LISTS: usize = List::Protected as usize + 1;

/// Per list, one more than the position of the last entry that matches, or 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Matches([u32; LISTS]);

impl Matches {
    pub fn position(&self, list: List) -> Option<usize> {
        (self.0[list as usize] as usize).checked_sub(1)
    }

    fn set(&mut self, list: List, position: Option<u32>) {
        self.0[list as usize] = position.map_or(0, |position| position + 1);
    }

    pub fn is_store(&self) -> bool {
        self.position(List::Protected) == Some(STORE as usize)
    }

    pub fn rule<'a>(
        &self,
        list: List,
        rules: &'a [Rule<PathPattern>],
    ) -> Option<&'a Rule<PathPattern>> {
        Some(&rules[self.position(list)?]).filter(|rule| !rule.exception)
    }

    /// The twin of [`crate::rule::last_denial`].
    pub fn denial<'a>(
        &self,
        list: List,
        rules: &'a [Rule<PathPattern>],
    ) -> Option<&'a Rule<PathPattern>> {
        self.rule(list, rules).or_else(|| {
            let (own, guards) = list.own_and_guards()?;
            self.position(own).and(self.rule(guards, rules))
        })
    }

    fn merge(&mut self, other: &Self) {
        for (mine, theirs) in self.0.iter_mut().zip(other.0) {
            *mine = theirs.max(*mine);
        }
    }
}

#[derive(Default)]
struct Node {
    literals: HashMap<Box<[u8]>, Box<Node>>,
    /// Each with the ends that a name needs to have.
    globs: Vec<(Ends, String, Box<Node>)>,
    any_depth: Option<Box<Node>>,
    /// Entries that end here, and so cover all beneath.
    covering: Matches,
    /// Entries that go on with a final `*`.
    folder: Matches,
    /// What [`Self::descend_plainly`] has found at this name.
    way: Option<Way>,
}

#[derive(Default)]
pub(crate) struct Index {
    root: Node,
    /// The fixed prefixes of what is writable, resolved through links.
    pub(super) writable: Vec<PathBuf>,
    pub(super) stores: Stores,
}

impl Index {
    pub fn new(fence: &BoundPolicy) -> Self {
        let policy = fence.policy();
        let mut builder = Builder::new(fence, fence.workspace_holds_home());
        builder.add(&policy.allowed_paths, List::Allowed);
        builder.add(&policy.allowed_read_paths, List::AllowedRead);
        builder.add(&policy.denied_paths, List::Denied);
        builder.add(&policy.denied_write_paths, List::DeniedWrite);
        for path in &policy.protected {
            for prefix in builder.spellings(path, true) {
                builder
                    .index
                    .root
                    .descend(&prefix)
                    .covering
                    .set(List::Protected, Some(0));
            }
        }
        for store in fence.stores() {
            let spellings = builder.spellings(store, true);
            for prefix in &spellings {
                builder
                    .index
                    .root
                    .descend(prefix)
                    .covering
                    .set(List::Protected, Some(STORE));
            }
            builder.index.stores.add(store, spellings);
        }
        builder.index
    }

    /// `as_folder` is for listing or creating `path`, which `path/*` covers too.
    pub(super) fn matches(&self, path: &Path, as_folder: bool) -> Matches {
        let mut found = Matches::default();
        self.walk(path, |node, names_left| {
            found.merge(&node.covering);
            if as_folder && names_left == 0 {
                found.merge(&node.folder);
            }
        });
        found
    }

    /// `undo.skipPaths` in a tree of its own, which only a run that changes something needs.
    /// `Denied` has every entry, and `Own` the exceptions and the places that the user named.
    pub fn of_skips(fence: &BoundPolicy) -> Self {
        let mut builder = Builder::new(fence, false);
        for (position, rule) in (0..).zip(&fence.policy().undo.skip_paths) {
            for form in &rule.pattern.forms {
                let Some(anchor) = builder.anchor(form.anchor) else {
                    continue;
                };
                let is_own = rule.exception || rule.is_own_entry() && !form.is_anywhere();
                let mut entry = Matches::default();
                entry.set(List::Denied, Some(position));
                entry.set(List::Own, is_own.then_some(position));
                builder.insert(&system::anchored(anchor, &form.prefix), true, form, &entry);
            }
        }
        builder.index
    }

    /// The position of the last entry that covers `path`, in a tree from [`Self::of_skips`].
    /// A preset's entry or a bare name counts only if it ends at one of the last `open_names`.
    pub(super) fn last_skip(&self, path: &Path, open_names: usize) -> Option<usize> {
        let mut last = None;
        self.walk(path, |node, names_left| {
            let list = if names_left < open_names {
                List::Denied
            } else {
                List::Own
            };
            last = last.max(node.covering.position(list));
        });
        last
    }

    fn walk(&self, path: &Path, mut visit: impl FnMut(&Node, usize)) {
        let mut steps = Vec::with_capacity(16);
        steps.extend(names(path).map(|name| (Ends::of_name(&name), name)));
        self.root.walk(&steps, &mut visit);
    }
}

impl Node {
    fn descend(&mut self, path: &Path) -> &mut Self {
        names(path).fold(self, |node, name| node.child(&name))
    }

    /// Like [`Self::descend`], if no link lies on the way, as for nearly every rule. The system is
    /// asked about each name once, and that is most of what starting up costs.
    fn descend_plainly(&mut self, path: &Path) -> Option<&mut Self> {
        // Elsewhere a name has several spellings.
        let text = path.to_str().filter(|_| cfg!(target_os = "linux"))?;
        let (mut node, mut way, mut start) = (self, Way::Plain, 0);
        for name in text.split('/') {
            let so_far = Path::new(&text[..start + name.len()]);
            start += name.len() + 1;
            match name {
                "" => continue,
                "." | ".." => return None,
                _ => node = node.child(name.as_bytes()),
            }
            way = *node.way.get_or_insert_with(|| way.onwards(so_far));
            if way == Way::Astray {
                return None;
            }
        }
        Some(node)
    }

    fn child(&mut self, name: &[u8]) -> &mut Self {
        if !self.literals.contains_key(name) {
            return self.literals.entry(name.into()).or_default();
        }
        self.literals.get_mut(name).expect("it has just been found")
    }

    /// Rules that share a glob stand together, so only the latest few are searched for it.
    fn add_glob(&mut self, glob: &str) -> &mut Self {
        let mut latest = (0..self.globs.len()).rev().take(64);
        let position = latest.find(|&at| self.globs[at].1 == glob);
        let position = position.unwrap_or_else(|| {
            let added = (Ends::of_glob(glob), glob.into(), Box::default());
            self.globs.push(added);
            self.globs.len() - 1
        });
        &mut self.globs[position].2
    }

    fn lead_to(&mut self, path: &Path) {
        names(path).fold(self, |parent, name| {
            let node = parent.child(&name);
            node.folder.set(List::Leading, Some(0));
            node
        });
    }

    fn insert(&mut self, form: &Form, entry: &Matches) {
        let mut node = self;
        for (position, name) in form.rest.iter().enumerate() {
            if position + 1 == form.rest.len() && form.covers_folder() {
                node.folder.merge(entry);
            }
            node = match name {
                Name::Literal(name) => node.child(&fold(name.as_bytes())),
                Name::Glob(glob) => node.add_glob(&String::from_utf8_lossy(&fold(glob.as_bytes()))),
                Name::AnyDepth => node.any_depth.get_or_insert_default(),
            };
        }
        node.covering.merge(entry);
    }

    /// Visits each node that `names` lead through, with the number of names that are left there.
    fn walk(&self, names: &[(Ends, Cow<[u8]>)], visit: &mut impl FnMut(&Self, usize)) {
        visit(self, names.len());
        if let Some(node) = &self.any_depth {
            (0..=names.len()).for_each(|skipped| node.walk(&names[skipped..], visit));
        }
        let Some(((ends, name), rest)) = names.split_first() else {
            return;
        };
        if let Some(node) = self.literals.get(name.as_ref()) {
            node.walk(rest, visit);
        }
        for (needed, glob, node) in &self.globs {
            if ends.has(*needed) && wildcard::matches(glob, name) {
                node.walk(rest, visit);
            }
        }
    }
}

struct Builder<'a> {
    fence: &'a BoundPolicy,
    read_only_workspace: bool,
    /// Many prefixes share their first folders, so each is asked about once.
    links: Links,
    index: Index,
}

impl<'a> Builder<'a> {
    fn new(fence: &'a BoundPolicy, read_only_workspace: bool) -> Self {
        Self {
            fence,
            read_only_workspace,
            links: Links::default(),
            index: Index::default(),
        }
    }

    fn add(&mut self, rules: &[Rule<PathPattern>], list: List) {
        for (position, rule) in (0..).zip(rules) {
            let mut lists = Matches::default();
            lists.set(list, Some(position));
            if let Some((own, guards)) = list.own_and_guards() {
                lists.set(own, rule.is_own_entry().then_some(position));
                lists.set(guards, is_about_guards(rules, rule).then_some(position));
            }
            for form in &rule.pattern.forms {
                let Some(anchor) = self.anchor(form.anchor) else {
                    continue;
                };
                let mut entry = lists;
                if let Some(part) = self.part_of(list, rule, form) {
                    entry.set(part, Some(position));
                }
                let refuses = matches!(list, List::Denied | List::DeniedWrite) != rule.exception;
                let prefix = system::anchored(anchor, &form.prefix);
                self.insert(&prefix, refuses, form, &entry);
                let is_writable = entry.position(List::Writable).is_some() && !rule.exception;
                if is_writable && let Some(real) = self.spellings(&prefix, refuses).pop() {
                    self.index.root.lead_to(&real);
                    self.index.writable.push(real);
                }
            }
        }
    }

    fn insert(&mut self, prefix: &Path, refuses: bool, form: &Form, entry: &Matches) {
        if let Some(node) = self.index.root.descend_plainly(prefix) {
            return node.insert(form, entry);
        }
        for spelling in self.spellings(prefix, refuses) {
            self.index.root.descend(&spelling).insert(form, entry);
        }
    }

    /// The narrower list that this form of a rule of `list` is in as well.
    fn part_of(&self, list: List, rule: &Rule<PathPattern>, form: &Form) -> Option<List> {
        let is_read_only = self.read_only_workspace && form.anchor == Anchor::Workspace;
        let holds_in_scratch = form.is_anywhere() && !rule.origin.is_preset();
        match list {
            List::Allowed if rule.exception || !is_read_only => Some(List::Writable),
            List::Denied if holds_in_scratch => Some(List::DeniedName),
            List::DeniedWrite if holds_in_scratch => Some(List::DeniedWriteName),
            _ => None,
        }
    }

    fn anchor(&self, anchor: Anchor) -> Option<&'a Path> {
        match anchor {
            Anchor::Root => Some(Path::new("/")),
            Anchor::Workspace => Some(self.fence.workspace()),
            Anchor::Home => self.fence.start().home.as_deref(),
            Anchor::Temp => Some(&self.fence.start().temp),
        }
    }

    /// `prefix` as written and, if that differs, resolved through links. Only an entry that refuses
    /// follows a link made after the program started.
    fn spellings(&mut self, prefix: &Path, refuses: bool) -> Vec<PathBuf> {
        let written = clean(prefix);
        if self.index.root.descend_plainly(prefix).is_some() {
            return vec![written];
        }
        let known = self.fence.start().links.as_ref().filter(|_| !refuses);
        let mut read_link = |path: &Path| {
            if known.is_some_and(|known| !known.iter().any(|link| link == path)) {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            Ok(self.links.read(path)?)
        };
        let mut spellings = vec![written];
        spellings
            .extend(resolve_with(prefix, true, None, &mut read_link).map(|resolved| resolved.path));
        spellings.dedup();
        spellings
    }
}
