//! Tools that change files, and clients of servers.

use super::Operands::*;
use super::Transfer::{Copy, HardLink, Move};
use super::{Style, Tool, tool};

pub(super) const TOOLS: &[Tool] = &[
    tool("mkdir", CreateFolder, "-m|--mode= -p|--parents"),
    tool("touch", Write, "-d|--date= -r|--reference= -t= --time="),
    tool("tee", Write, "-a|--append"),
    tool("truncate", Write, "-s|--size= -r|--reference="),
    tool("shred", Write, "-n|--iterations= -s|--size= --random-source=read"),
    tool("mkfifo", Write, "-m|--mode="),
    tool("fallocate", Write, "-l|--length= -o|--offset="),
    tool("rm", Remove, "-r|-R|--recursive -f|--force -d|--dir"),
    tool("rmdir unlink", Remove, ""),
    tool(
        "cp",
        Transfer(Copy),
        "-t|--target-directory=into -T|--no-target-directory -S|--suffix= -r|-R|--recursive -f|--force -a|--archive
         -l|--link -s|--symbolic-link --parents --no-preserve= --sparse=",
    ),
    tool("mv", Transfer(Move), "-t|--target-directory=into -T|--no-target-directory -S|--suffix= -f|--force"),
    tool(
        "ln link",
        Transfer(HardLink),
        "-t|--target-directory=into -T|--no-target-directory -n|--no-dereference -S|--suffix= -s|--symbolic -f|--force",
    ),
    tool(
        "install",
        Transfer(Copy),
        "-t|--target-directory=into -T|--no-target-directory -d|--directory -m|--mode= -o|--owner= -g|--group=
         -S|--suffix= --strip --strip-program=program",
    ),
    tool(
        "rsync",
        Transfer(Copy),
        "-e|--rsh=program --exclude= --include= -f|--filter= --exclude-from=read --include-from=read --chmod=
         --files-from=read --log-file=write --remove-source-files",
    ),
    tool("chmod chown chgrp", Own, "-R|--recursive --reference=main --from="),
    tool("dd", Dd, ""),
    tool("mktemp", Data, "-d|--directory -p= --tmpdir=? --suffix="),
    tool("split", ReadThenWrite, "-a= -b|--bytes= -C|--line-bytes= -l|--lines= -n|--number= -t= --filter=program"),
    tool(
        "gzip gunzip bzip2 bunzip2 xz unxz",
        Replace("-c -l -t"),
        "-c|--stdout|--to-stdout -l|--list -t|--test -S|--suffix= -T|--threads=",
    ),
    tool("patch", Write, "-i|--input=read -o|--output=write -d|--directory=enter -p|--strip= -F|--fuzz= -r=write"),
    tool(
        "tar gtar bsdtar",
        Tar,
        "-f|--file= -C|--directory= -c|--create -r|--append -u|--update -x|--extract|--get -t|--list -O|--to-stdout
         -I|--use-compress-program=program --to-command=program --checkpoint=? --checkpoint-action=program
         -F|--info-script=program --rsh-command=program -T|--files-from=read -X|--exclude-from=read --exclude=
         --transform= --strip-components= --owner= --group= --mode= --mtime= --remove-files",
    ),
    tool("zip", WriteThenRead, "-x|--exclude=command -i|--include=command -P|--password= -n= -b=folder"),
    tool("unzip", Read, "-d=folder -P="),
    tool(
        "curl",
        Download,
        "-o|--output=write -O|--remote-name --output-dir=folder -D|--dump-header=write -c|--cookie-jar=write
         --trace=write --trace-ascii=write --stderr=write -K|--config=read -T|--upload-file= -d|--data=
         --data-ascii= --data-binary= --data-raw= --data-urlencode= --json= -F|--form= --form-string= -G|--get
         -I|--head -H|--header= -X|--request= -u|--user= -A|--user-agent= -e|--referer= -b|--cookie= -m|--max-time=
         --connect-timeout= -w|--write-out= -x|--proxy= -r|--range= -C|--continue-at= --retry= --retry-delay=
         --retry-max-time= --max-redirs= --resolve= --proto= --cacert=read -E|--cert=read --key=read --limit-rate=
         --unix-socket=",
    ),
    tool(
        "wget",
        Download,
        "-O|--output-document=write -o|--output-file=write -a|--append-output=write -P|--directory-prefix=folder
         -i|--input-file=read --post-data= --post-file= --body-data= --body-file= --method= --header= -t|--tries=
         -T|--timeout= -U|--user-agent= -e|--execute= -w|--wait= --use-askpass=program",
    ),
    tool("psql pgcli cockroach", Database, "-c|--command= -f|--file=read -o|--output=write -L|--log-file=write"),
    tool("mysql mariadb mycli", Database, "-e|--execute= -p|--password=?"),
    tool("sqlite* duckdb litecli sqlcmd sqlplus clickhouse clickhouse-client cqlsh mongo mongosh usql", Database, "")
        .styled(Style::Words),
    tool("dpkg", Unknown, "-i|--install -r|--remove -P|--purge"),
    tool("rpm", Unknown, "-i|--install -U|--upgrade -e|--erase -q|--query"),
    tool("pacman yay", Unknown, "-S|--sync -R|--remove -U|--upgrade"),
];
