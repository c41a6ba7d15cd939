//! Parses the presets' YAML ahead of time, since nearly every call loads one, and writes each file's
//! fields as Rust for `src/load/presets.rs` to include.

#[allow(dead_code, reason = "shared with the library, which uses the rest")]
#[path = "src/load"]
mod load {
    use ::granit_parser;

    pub mod tree;
    pub mod yaml;
}

use std::path::{Path, PathBuf};
use std::{env, fs};

use load::tree::{Field, Node, Value};

fn main() {
    println!("cargo::rerun-if-changed=presets");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    compile_folder(Path::new("presets"), &out);
}

fn compile_folder(folder: &Path, out: &Path) {
    fs::create_dir_all(out.join(folder)).expect("OUT_DIR is writable");
    for entry in fs::read_dir(folder).expect("the presets can be listed") {
        let path = entry.expect("the presets can be listed").path();
        if path.is_dir() {
            compile_folder(&path, out);
        } else if path
            .extension()
            .is_some_and(|extension| extension == "yaml")
        {
            fs::write(out.join(&path).with_extension("rs"), compile(&path))
                .expect("OUT_DIR is writable");
        }
    }
}

fn compile(path: &Path) -> String {
    match load::yaml::parse(&fs::read_to_string(path).expect("a preset is UTF-8"), false) {
        Ok(Some(Node {
            value: Value::Map(fields),
            ..
        })) => fields_code(&fields),
        Ok(_) => panic!("{} is not a map", path.display()),
        Err(fault) => panic!("{}", fault.in_file(&path.to_string_lossy())),
    }
}

fn fields_code(fields: &[Field]) -> String {
    let fields = fields.iter().filter(|field| !field.overridden);
    slice(fields.map(|field| format!("({:?}, {})", field.key, node_code(&field.node))))
}

fn node_code(node: &Node) -> String {
    let value = match &node.value {
        Value::Plain(text) => format!("Plain({text:?})"),
        Value::Quoted(text) | Value::Joined(text) => format!("Quoted({text:?})"),
        Value::List(items) => format!("List({})", slice(items.iter().map(node_code))),
        Value::Map(fields) => format!("Map({})", fields_code(fields)),
        Value::Null(_) | Value::Tagged(_) => {
            panic!("line {} of a preset needs a value, or quotes", node.line)
        }
    };
    format!("({}, Parsed::{value})", node.line)
}

fn slice(items: impl Iterator<Item = String>) -> String {
    format!("&[{}]", items.collect::<Vec<_>>().join(",\n"))
}
