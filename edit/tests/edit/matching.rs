//! Which text matches, and what takes its place.

use std::fs;

use crate::{apply, assert_error, block, edited};

fn counted(search: &str, replace: &str, count: usize) -> String {
    block("f", search, replace).replace("</edit>", &format!("<count>{count}</count></edit>"))
}

#[track_caller]
fn assert_edit(content: &str, search: &str, replace: &str, expected: &str) {
    assert_eq!(
        edited(content, &block("f", search, replace)).as_deref(),
        Ok(expected)
    );
}

#[test]
fn an_exact_match_wins_over_loose_ones() {
    assert_edit("a  = 1\na = 1\na=1\n", "a = 1", "b", "a  = 1\nb\na=1\n");
}

#[test]
fn the_count_must_be_right() {
    assert_eq!(
        edited("x\ny\nx\n", &counted("x", "xx", 2)).unwrap(),
        "xx\ny\nxx\n"
    );
    assert_error(
        edited("x\ny\nx\n", &block("f", "x", "z")),
        "expected 1 match but found 2, at lines 1, 3.",
    );
    assert_error(
        edited("x\n", &counted("x", "z", 2)),
        "expected 2 matches but found 1",
    );
    assert_error(
        edited("a+b\na +b\n", &block("f", "a + b", "c")),
        "found 2 ignoring whitespace",
    );
    assert_error(edited("}\n}\n}\n", &block("f", "}\n}", "}")), "overlap");
}

#[test]
fn line_ends_are_kept() {
    assert_edit("a\r\nb\r\nc\r\n", "a\nb", "1\n2\n3", "1\r\n2\r\n3\r\nc\r\n");
    assert_edit("a\r\nb", "b", "1\n2", "a\r\n1\r\n2");
    assert_edit("a\r\nb\r\n", "\nb", "\n1", "a\r\n1\r\n");
    assert_edit("a\nb\r\nc\n", "b", "1\n2", "a\n1\r\n2\r\nc\n");
    assert_edit("a\r\nb\nc\r\n", "a\nb\nc", "1\n2", "1\r\n2\r\n");
    assert_edit("a\rb\rc\r", "a\nb", "1\n2", "1\r2\rc\r");
    assert_edit("\tif x {\r\n\t\ty\r\n\t}\r\n", "if x {\n  y\n}\n", "", "");
}

#[test]
fn a_loose_match_takes_the_files_indentation() {
    let go = "func f() {\n\tif x {\n\t\ty()\n\t}\n}\n";
    let nested = "func f() {\n\tif x {\n\t\tfor {\n\t\t\ty()\n\t\t}\n\t}\n}\n";
    for (search, replace) in [
        ("if x {\n  y()\n}", "if x {\n  for {\n    y()\n  }\n}"),
        (
            "if x {\n        y()\n    }",
            "if x {\n        for {\n            y()\n        }\n    }",
        ),
        (
            "\n    if x {\n        y()\n    }\n  ",
            "\n    if x {\n        for {\n            y()\n        }\n    }\n  ",
        ),
        ("        y()", "        for {\n            y()\n        }"),
    ] {
        assert_edit(go, search, replace, nested);
    }
    let python = "class A:\n    def f():\n        a()\n        b()\n";
    assert_edit(
        python,
        "a()\nb()",
        "if x:\n    a()\n\nb()",
        "class A:\n    def f():\n        if x:\n            a()\n\n        b()\n",
    );
    assert_edit(
        python,
        "\t\tb()",
        "\tb = 1",
        "class A:\n    def f():\n        a()\n    b = 1\n",
    );
}

#[test]
fn a_loose_match_ignores_only_whitespace() {
    assert_edit("x = f(a,b) // c\n", "f( a, b )", "g(a)", "x = g(a) // c\n");
    assert_edit("f(a,\n  b)  \nz\n", "f(a, b)", "g()", "g()  \nz\n");
    assert_edit("first\nb\n", "\nfirst\n", "\n1st\n", "1st\nb\n");
    for (content, search) in [
        ("goto x", "go to x"),
        ("go to x", "goto x"),
        ("max = 10", "x=1"),
        ("return x + 1\n", "return x\n"),
        ("Foo", "foo"),
        ("a b", "\t"),
    ] {
        assert_error(edited(content, &block("f", search, "z")), "not found");
    }
}

#[test]
fn a_loose_match_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f"), "a\r\nb  = 1\r\n").unwrap();
    let notes = |search, replace| apply(folder.path(), &block("f", search, replace)).unwrap();
    assert_eq!(
        notes("b = 1", "c"),
        "f: no exact match; matched at line 2 ignoring whitespace and indentation"
    );
    assert_eq!(
        notes("a\nc", "d"),
        "f: no exact match; matched at line 1 ignoring line ends"
    );
    assert_eq!(notes("d", "e"), "");
    assert_eq!(notes("e", "e"), "f: the edits leave the file as it is");
}

#[test]
fn a_miss_shows_the_nearest_text() {
    let content: String = (1..=200)
        .map(|n| format!("let value{n} = other({n});\n"))
        .collect();
    let content = content.replace(
        "let value120 = other(120);",
        "const total = price * quantity;",
    );
    let error = edited(&content, &block("f", "const total = price * qty;", "")).unwrap_err();
    assert!(error.contains("nearest text is at line 120"), "{error}");
    assert!(
        error.contains("  120 | const total = price * quantity;\n"),
        "{error}"
    );

    assert_error(
        edited("if a < b {", &block("f", "a &lt; b", "")),
        "not as entities",
    );
    assert_error(
        edited("abc", &block("f", "xyz", "")),
        "Nothing in the file is like it",
    );

    let minified = format!("{0}needle(1){0}", "é;".repeat(5000));
    let error = edited(&minified, &block("f", "needle(2)", "")).unwrap_err();
    assert!(error.contains("needle(1)") && error.len() < 1000, "{error}");
}

#[test]
fn later_edits_see_earlier_ones() {
    assert_eq!(
        edited("a", &(block("f", "a", "b") + &block("./f", "b", "c"))).unwrap(),
        "c"
    );
}

#[test]
fn each_of_thousands_of_blocks_sees_what_the_earlier_ones_made() {
    const COUNT: usize = 2000;
    let lines = |name| String::from_iter((0..COUNT).map(|it| format!("{name}({it}, x)\n")));
    let pass = |from, to, stride| {
        let numbers = (0..COUNT).map(move |turn| turn * stride % COUNT);
        numbers.map(move |it| block("f", &format!("{from}({it},"), &format!("{to}({it},")))
    };
    let blocks = String::from_iter(pass("a", "b", 7).chain(pass("b", "c", 13)));
    assert_eq!(edited(&lines("a"), &blocks), Ok(lines("c")));
    let ambiguous = block("f", "c(5, x)", "c(1999, x)") + &block("f", "c(1999,x)", "");
    assert_error(
        edited(&lines("a"), &(blocks + &ambiguous)),
        "edit 4002: f: expected 1 match but found 2 ignoring whitespace and indentation, at lines 6, 2000.",
    );
}
