//! Converters, generators and packers, of which only the output is known.

use super::Operands::*;
use super::{Style, Tool, plain, tool};

pub(super) const TOOLS: &[Tool] = &[
    plain(
        "pandoc dot neato mmdc rsvg-convert nasm swiftc trivy semgrep age",
        "-o|--output=output",
    )
    .unabbreviated(),
    plain("gpg gpg2", "-o|--output=output -u|--local-user= -r|--recipient=").unabbreviated(),
    plain("zstd unzstd brotli", "-o=output --output-dir-flat=output").unabbreviated(),
    plain("7z 7za 7zz", "-o=output? -a=? -m=? -p=? -s=? -t=? -x=?"),
    plain("csplit", "-f|--prefix=output").unabbreviated(),
    plain("ctags etags", "-f|-o=output").unabbreviated(),
    plain(
        "protoc",
        "--go_out=output --go-grpc_out=output --python_out=output --java_out=output --cpp_out=output
         -o|--descriptor_set_out=output -I=?",
    )
    .unabbreviated(),
    plain("hugo jekyll", "-d|--destination=output").unabbreviated(),
    plain("mkdocs", "-d|--site-dir=output").unabbreviated(),
    plain("webpack", "-o|--output-path=output").unabbreviated(),
    plain("mongodump mongoexport", "-o|--out=output --archive=output? -p|--password=").unabbreviated(),
    tool("ffmpeg", OutputLast, "-i=read").styled(Style::Words),
    tool("convert", OutputLast, "").styled(Style::Words),
    tool("venv virtualenv", OutputLast, "-p|--python= --prompt=").unabbreviated(),
];
