//! `@file` arguments. Up to Go 1.26 a file has one argument a line; from 1.27 it is quoted as GCC's are.

use crate::Toolchain;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Lines,
    Quoted,
}

impl Format {
    pub fn of(toolchain: &Toolchain) -> Self {
        if toolchain.minor() >= 27 {
            Self::Quoted
        } else {
            Self::Lines
        }
    }

    pub fn encode(self, args: &[String]) -> String {
        let encode = |arg: &String| match self {
            Self::Lines => arg.replace('\\', "\\\\").replace('\n', "\\n") + "\n",
            Self::Quoted => format!("\"{}\"\n", arg.replace('\\', "\\\\").replace('"', "\\\"")),
        };
        args.iter().map(encode).collect()
    }

    pub fn decode(self, text: &str) -> Vec<String> {
        match self {
            Self::Lines => text.lines().map(decode_line).collect(),
            Self::Quoted => decode_quoted(text),
        }
    }
}

fn decode_line(line: &str) -> String {
    let parts = line.split("\\\\").map(|part| part.replace("\\n", "\n"));
    parts.collect::<Vec<_>>().join("\\")
}

fn decode_quoted(text: &str) -> Vec<String> {
    let (mut args, mut arg, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, quote) {
            (c, Some(open)) if c == open => quote = None,
            ('\\', None | Some('"')) => match chars.next() {
                Some('\n') | None => {}
                Some('\r') if chars.next_if_eq(&'\n').is_some() => {}
                Some(c) if quote.is_none() || "\\\"$`".contains(c) => {
                    arg.get_or_insert_default().push(c)
                }
                Some(c) => arg.get_or_insert_default().extend(['\\', c]),
            },
            ('"' | '\'', None) => {
                quote = Some(c);
                arg.get_or_insert_default();
            }
            (' ' | '\t' | '\r' | '\n', None) => args.extend(arg.take()),
            (c, _) => arg.get_or_insert_default().push(c),
        }
    }
    args.extend(arg);
    args
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn reads_both_formats() {
        assert_eq!(
            Format::Lines.decode("-o\r\na b\\\\n\\nc\n"),
            ["-o", "a b\\n\nc"]
        );
        assert_eq!(
            Format::Quoted.decode("-o 'a \\b'\n\"c\\\"\\$\\d\" e\\ f \"\""),
            ["-o", "a \\b", "c\"$\\d", "e f", ""]
        );
    }

    #[test]
    fn a_backslash_continues_a_line_with_either_ending() {
        assert_eq!(
            Format::Quoted.decode("a\\\nb \"c\\\r\nd\" e\\\r\nf '\\\n'"),
            ["ab", "cd", "ef", "\\\n"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_arguments_come_back(args in prop::collection::vec("[ -~\n\té]{0,12}", 0..6)) {
            for format in [Format::Lines, Format::Quoted] {
                prop_assert_eq!(&format.decode(&format.encode(&args)), &args);
                format.decode(&args.concat());
            }
        }
    }
}
