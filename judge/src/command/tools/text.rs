//! Tools that read, search, list and print.

use super::Operands::*;
use super::{Style, Tool, runner, tool};

pub(super) const TOOLS: &[Tool] = &[
    tool(": true false echo printf test [ expr seq yes sleep let", Data, "").styled(Style::NoFlags),
    // Builtins whose operands are names, and which the judge follows itself.
    tool(
        "pwd dirs type hash set shopt unset export local declare typeset readonly shift exit return break continue
         wait umask ulimit getopts trap alias unalias eval cd pushd popd kill jobs disown bg fg",
        Data,
        "",
    ),
    tool("read", Data, "-a= -d= -i= -n= -N= -p= -t= -u="),
    tool("mapfile readarray", Data, "-d= -n= -O= -s= -u= -c= -C=program"),
    tool(
        "tr basename dirname readlink realpath stat df which whereis whoami id groups uname nproc getconf locale
         tty uptime free ps pgrep printenv cal numfmt lscpu lsblk lsof locate getent tput pidof pstree factor pathchk",
        Data,
        "",
    ),
    tool("hostname", Setting, "-F|--file=read -b|--boot"),
    tool("date", Setting, "-j -v= -z= -d|--date= -f|--file=read -r|--reference= -s|--set= -I|--iso-8601=? --rfc-3339="),
    tool(
        "cat rev tsort bc zcat bzcat xzcat sum cksum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum
         b2sum sha3sum more",
        Read,
        "",
    ),
    tool("lsattr getfacl namei", List, ""),
    tool("top", Data, "-b|--batch-mode -n|--iterations= -d|--delay= -p|--pid= -u= -o="),
    tool("ss", Data, "-K|--kill -D|--diag=write -F|--filter=read -f|--family= -A|--query="),
    tool("diff3 sdiff", Read, "--diff-program=program -L|--label= -o|--output=write"),
    tool("shasum", Read, "-a|--algorithm="),
    tool("md5", Read, "-s="),
    tool("less", Read, "-o|--log-file=write -O|--LOG-FILE=write -p|--pattern="),
    tool("yq", PatternThenRead, "-i|--inplace|--in-place -s|--split-exp|--split-exp-file -o|--output-format= -p|--input-format= -I="),
    tool("head tail", Read, "-n|--lines= -c|--bytes= -s|--sleep-interval= --pid= -f|--follow=?"),
    tool("tac", Read, "-s|--separator="),
    tool("wc", Read, "--files0-from=read"),
    tool("nl", Read, "-b= -d= -f= -h= -i= -l= -n= -s|--number-separator= -v= -w="),
    tool("cut", Read, "-b|--bytes= -c|--characters= -d|--delimiter= -f|--fields= --output-delimiter="),
    tool("paste", Read, "-d|--delimiters="),
    tool("join", Read, "-a= -e= -j= -o= -t= -v= -1= -2="),
    tool("comm", Read, "--output-delimiter="),
    tool("fold fmt expand unexpand pr", Read, "-w|--width= -p|--prefix= -h|--header="),
    tool("column", Read, "-s|--separator= -o|--output-separator= -c|--output-width= -N|--table-columns="),
    tool("od", Read, "-A|--address-radix= -j|--skip-bytes= -N|--read-bytes= -t|--format="),
    tool("hexdump", Read, "-e|--format= -f|--format-file=read -n|--length= -s|--skip="),
    tool("strings", Read, "-n|--bytes= -t|--radix= -e|--encoding="),
    tool("base32 base64", Read, "-w|--wrap= -i|--input=read? -o|--output=write"),
    tool("iconv", Read, "-f|--from-code= -t|--to-code= -o|--output=write"),
    tool("cmp", Read, "-i|--ignore-initial= -n|--bytes="),
    tool("file", List, "-C|--compile -f|--files-from=read -m|--magic-file=read -F|--separator= -e|--exclude="),
    tool("shuf", Read, "-n|--head-count= -i|--input-range= -o|--output=write --random-source=read"),
    tool(
        "sort",
        Read,
        "-o|--output=write -T|--temporary-directory=folder --compress-program=program -k|--key= -S|--buffer-size=
         -t|--field-separator= --files0-from=read --random-source=read --sort= --parallel= --batch-size=",
    ),
    tool("uniq", ReadThenWrite, "-f|--skip-fields= -s|--skip-chars= -w|--check-chars="),
    tool("xxd", ReadThenWrite, "-c|-cols= -g|-groupsize= -l|-len= -s|-seek= -o|-offset= -n|-name= -R=")
        .styled(Style::Words),
    tool(
        "diff",
        Read,
        "-U= -C= -W|--width= -x|--exclude= -X|--exclude-from=read -I|--ignore-matching-lines= -L|--label=
         -F|--show-function-line= -S|--starting-file= -D|--ifdef= --from-file=read --to-file=read",
    ),
    tool(
        "grep egrep fgrep zgrep",
        PatternThenRead,
        "-e|--regexp=main -f|--file=main-file -A|--after-context= -B|--before-context= -C|--context= -m|--max-count=
         -d|--directories= -D|--devices= --include= --exclude= --exclude-dir= --exclude-from=read --label=
         --binary --binary-files= --group-separator= -r|--recursive -R|--dereference-recursive",
    ),
    tool(
        "rg",
        PatternThenRead,
        "-e|--regexp=main -f|--file=main-file --files|--type-list=main? --pre=program --hostname-bin=program
         -g|--glob= --iglob= --pre-glob= -t|--type= -T|--type-not= --type-add= --type-clear= -A|--after-context=
         -B|--before-context= -C|--context= -m|--max-count= -M|--max-columns= -d|--max-depth|--maxdepth=
         --max-filesize= -j|--threads= -r|--replace= -E|--encoding= --color= --colors= --sort= --sortr= --engine=
         --ignore --ignore-file=read --context-separator= --path-separator= --field-match-separator=
         -z|--search-zip -u|--unrestricted -.|--hidden -L|--follow",
    ),
    tool(
        "fd fdfind",
        PatternThenList,
        "-x|--exec=command -X|--exec-batch=command -e|--extension= -t|--type= -E|--exclude= -d|--max-depth=
         --min-depth= --exact-depth= -S|--size= --changed-within= --changed-before= -o|--owner= -c|--color=
         -j|--threads= --max-results= --ignore --ignore-file=read --base-directory=enter --search-path=read",
    ),
    tool(
        "jq",
        PatternThenRead,
        "-f|--from-file=main-file --arg=pair --argjson=pair --slurp --slurpfile=named-read --rawfile=named-read
         --indent= -L=",
    ),
    tool(
        "sed gsed",
        Sed,
        "-e|--expression=main -f|--file=main-file -i|-I|--in-place=? -l|--line-length= -n|--quiet|--silent
         -E|-r|--regexp-extended",
    ),
    runner(
        "awk gawk mawk nawk",
        Awk,
        "-F|--field-separator= -v|--assign= -e|--source=main -f|--file=main-file -E|--exec=main-file
         -i|--include= -l|--load= -W= -o|--pretty-print=write? -p|--profile=write? -d|--dump-variables=write?",
    ),
    tool("ls dir vdir", List, "-d|--directory -I|--ignore= --hide= -w|--width= --sort= --time= --time-style= --format= --block-size="),
    tool(
        "du",
        List,
        "-d|--max-depth= -B|--block-size= -t|--threshold= --exclude= -X|--exclude-from=read --files0-from=read",
    ),
    tool("tree", List, "-o=write -L= -I= -P= -H= -T= --charset= --filelimit= --sort= --timefmt="),
    tool(
        "find",
        Find,
        "-exec=command -execdir=command -ok=command -okdir=command -fprint=write -fprint0=write -fls=write
         -fprintf=write-format -files0-from=read -name= -iname= -path= -ipath= -wholename= -iwholename= -regex=
         -iregex= -lname= -ilname= -type= -xtype= -size= -perm= -user= -group= -uid= -gid= -links= -inum= -fstype=
         -maxdepth= -mindepth= -amin= -atime= -cmin= -ctime= -mmin= -mtime= -used= -newer= -anewer= -cnewer=
         -newermt= -newerat= -newerct= -samefile= -printf= -regextype= -context= -D=",
    )
    .styled(Style::Words),
];
