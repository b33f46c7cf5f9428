//! Imports point one way: down the list of folders, and in no circle among the files of a folder.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{UseTree, visit::Visit};

/// Each may use those after it. `docs/architecture.md` has the same list.
const LAYERS: [&str; 15] = [
    "internal", "compare", "export", "render", "api", "backend", "setup", "solver", "state", "dynamics", "model",
    "contact", "scene", "formats", "base",
];

/// From the crate's root.
type Name = Vec<String>;

/// The paths that one file writes, in `use` items or in code.
#[derive(Default)]
struct Paths {
    imported: Vec<Name>,
    in_code: Vec<Name>,
}

impl Paths {
    fn add(&mut self, tree: &UseTree, prefix: &[String]) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add(&path.tree, &with(&path.ident)),
            UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
                self.imported.push(with(ident))
            }
            UseTree::Glob(_) => self.imported.push(prefix.into()),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.add(tree, prefix)),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_use_tree(&mut self, tree: &UseTree) {
        self.add(tree, &[]);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.in_code.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<Name, Paths>);

impl Crate {
    fn read(&mut self, folder: &Path, module: &[String]) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.ends_with("bin")) {
            let stem = path.file_stem().unwrap().to_string_lossy().to_string();
            let name =
                if ["mod", "lib", "main"].contains(&&*stem) { module.into() } else { [module, &[stem]].concat() };
            if path.is_dir() {
                self.read(&path, &name);
            } else {
                self.0
                    .entry(name)
                    .or_default()
                    .visit_file(&syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap());
            }
        }
    }

    /// The file that defines what a path in some `module` names, through any re-exports. `None` is another crate.
    fn file_of(&self, module: &[String], path: &[String]) -> Option<Name> {
        let (first, rest) = path.split_first()?;
        let child = [module, &path[..1]].concat();
        let inside = |module: &[String]| self.file_of(module, rest).or(Some(module.into()));
        match first.as_str() {
            "crate" => inside(&[]),
            "super" => inside(&module[..module.len() - 1]),
            "self" => inside(module),
            _ if self.0.contains_key(&child) => inside(&child),
            _ => {
                let import = self.0[module]
                    .imported
                    .iter()
                    .find(|it| it.len() > 1 && it.last() == Some(first) && it[0] != *first)?;
                self.file_of(module, import)
            }
        }
    }

    /// Who uses whom, among the files and folders that lie side by side. A folder's `mod.rs` belongs with its files.
    fn uses(root: &str) -> BTreeSet<[Name; 2]> {
        let mut all = Self(BTreeMap::new());
        all.read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(root), &[]);
        let pairs = all.0.iter().flat_map(|(user, paths)| {
            let written = paths.imported.iter().chain(paths.in_code.iter().filter(|path| path.len() > 1));
            written.filter_map(|path| all.file_of(user, path)).filter_map(move |used| {
                let length = 1 + user.iter().zip(&used).position(|(a, b)| a != b)?;
                Some([user[..length].into(), used[..length].into()])
            })
        });
        pairs.collect()
    }
}

#[test]
fn folders_use_only_those_below_them() {
    let uses = Crate::uses("src");
    let rank = |name: &Name| LAYERS.iter().position(|layer| *layer == name[0]).expect("every folder is a layer");
    assert!(uses.contains(&[vec!["api".into()], vec!["backend".into()]]));
    for [user, used] in uses.iter().filter(|[user, _]| user.len() == 1) {
        assert!(rank(user) < rank(used), "{user:?} must not use {used:?}");
    }
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    for root in ["src", "src/bin/trundle"] {
        let mut uses = Crate::uses(root);
        assert!(uses.len() > 50, "{uses:?}");
        // What is left, once all that no circle can pass through is taken away.
        loop {
            let ([users, used], before) =
                ([0, 1].map(|end| BTreeSet::from_iter(uses.iter().map(|it| it[end].clone()))), uses.len());
            uses.retain(|[from, to]| used.contains(from) && users.contains(to));
            if uses.len() == before {
                break;
            }
        }
        assert!(uses.is_empty(), "{uses:?}");
    }
}
