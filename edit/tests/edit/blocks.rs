//! The forms that a block may and may not take.

use crate::{assert_error, block, edited};

#[test]
fn text_is_literal() {
    for text in [
        "a < b && c > d",
        "&lt;b&gt; &amp; &#10;",
        "<search><input></search> <p>",
        "</replace> x",
        "<editor> </edit>",
        "<script><![CDATA[ x ]]></script>",
        "<![CDATA[x]]> and more",
        "$1 \\n <!-- c",
    ] {
        assert_eq!(
            edited("[x]", &block("f", "x", text)).unwrap(),
            format!("[{text}]")
        );
        assert_eq!(
            edited(&format!("[{text}]"), &block("f", text, "x")).unwrap(),
            "[x]"
        );
    }
}

#[test]
fn cdata_holds_anything() {
    let inner = block("g", "1", "2");
    let blocks = block(
        "f",
        "\n <![CDATA[x]]>\n",
        &format!("<![CDATA[{inner}]]]]><![CDATA[>]]>"),
    );
    assert_eq!(edited("x", &blocks).unwrap(), format!("{inner}]]>"));
}

#[test]
fn layout_and_surroundings_do_not_matter() {
    for blocks in [
        "Here is the fix for a < b:\n```xml\n<edit path=\"f\"><search>b</search><replace>B</replace></edit>\n```",
        "<?xml version=\"1.0\"?>\n<edits>\n <edit  path = 'f' >\n  <count> 1 </count>\n  <replace>B</replace>\n  <search>b</search>\n </edit>\n</edits>",
        "<edit path=\"f\">\r\n<search>\r\nb\r\n</search>\r\n<replace>\r\nB\r\n</replace>\r\n</edit>\r\n",
        "<edit path=\"f\">\r<search>\rb\r</search>\r<replace>\rB\r</replace>\r</edit>\r",
        "<edit path=\"f\">\n  <search>\n    b\n  </search>\n  <replace>\n    B\n  </replace>\n</edit>",
        "<edit path=\"f\"><search>\nb\n</search><replace>B</replace></edit>",
        "<!-- <edit path=\"g\"> --><edit path=\"f\"><!-- why --><search>b</search><replace>B</replace></edit>",
    ] {
        assert_eq!(
            edited("a\nb\nc\n", blocks).unwrap(),
            "a\nB\nc\n",
            "{blocks}"
        );
    }
}

#[test]
fn an_empty_replacement_deletes() {
    let self_closed = "<edit path=\"f\"><search>b\n</search><replace/></edit>";
    for blocks in [
        self_closed,
        &block("f", "\nb\n", ""),
        &block("f", "\n  b\n  ", ""),
    ] {
        assert_eq!(edited("a\nb\nc\n", blocks).unwrap(), "a\nc\n", "{blocks}");
    }
}

#[test]
fn malformed_blocks_name_the_line_and_the_cause() {
    let good = block("f", "a", "b");
    let with = |inner: &str| format!("{good}\n<edit path=\"f\">{inner}</edit>\n{good}");
    let pair = "<search>a</search><replace>b</replace>";
    for (blocks, expected) in [
        (String::new(), "line 1: no <edit> block"),
        (format!("<edit>{pair}</edit>"), "needs a path"),
        (format!("<edit file=\"f\">{pair}</edit>"), "needs a path"),
        (format!("<edit path=f>{pair}</edit>"), "straight quotes"),
        (
            format!("<edit path=\"\">{pair}</edit>"),
            "not a usable path",
        ),
        (
            format!("<edit path=\"f\" count=\"2\">{pair}</edit>"),
            "<count>2</count>",
        ),
        (format!("<edit path=\"f\">{pair}"), "has no </edit>"),
        (
            format!("<edit path=\"f\">{pair}\n{good}"),
            "line 1: <replace> has no </replace>",
        ),
        (
            format!("{good}\n<edti path=\"f\">{pair}</edti>"),
            "line 2: <search> is outside",
        ),
        (
            format!("{good}\n{}", good.to_uppercase()),
            "line 2: <SEARCH> is outside an <edit> block. Write in lower case",
        ),
        (
            with("<search>a<replace>b</replace>"),
            "line 2: <search> has no </search>",
        ),
        (
            with("<search>a</search><replace>b"),
            "line 2: <replace> has no </replace>",
        ),
        (
            with("<search>a</search><replace><![CDATA[b</replace>"),
            "has no ]]>",
        ),
        (
            with("<search>a</search>"),
            "line 2: the block has no <replace>",
        ),
        (with("<replace>a</replace>"), "the block has no <search>"),
        (
            with("<search></search><replace>b</replace>"),
            "<search> is empty",
        ),
        (with(&format!("{pair}{pair}")), "its own <edit> block"),
        (with(&format!("{pair}<count>0</count>")), "not \"0\""),
        (with(&format!("{pair}<count>all</count>")), "not \"all\""),
        (
            format!("<edit path=\"f\">{pair}<cuont>2</cuont></edit>"),
            "found \"<cuont>",
        ),
    ] {
        assert_error(edited("a", &blocks), expected);
    }
}
