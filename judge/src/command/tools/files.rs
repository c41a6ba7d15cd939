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
         --files-from=read --log-file=write --write-batch=write --only-write-batch=write --backup-dir=folder
         -T|--temp-dir=folder --backup --delete|--del --remove-source-files",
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
    tool("patch", Write, "-i|--input=read -o|--output=write -d|--directory=enter -p|--strip= -F|--fuzz=
         -r|--reject-file=write"),
    tool(
        "tar gtar bsdtar",
        Tar,
        "-f|--file= -C|--directory= -c|--create -r|--append -u|--update -x|--extract|--get -t|--list -O|--to-stdout
         -I|--use-compress-program=program --to-command=program --checkpoint=? --checkpoint-action=program
         -F|--info-script|--new-volume-script=program --rmt-command=program -A|--catenate|--concatenate --delete
         --index-file=write --volno-file=write -g|--listed-incremental=write --one-top-level=folder? --add-file=read
         --rsh-command=program -T|--files-from=read -X|--exclude-from=read --exclude=
         --transform= --strip-components= --owner= --group= --mode= --mtime= --remove-files",
    ),
    tool("zip", WriteThenRead, "-x|--exclude=command -i|--include=command -P|--password= -n= -b=folder
         -O|--out|--output-file=write"),
    tool("unzip", Read, "-d=folder -P="),
    tool(
        "curl",
        Download,
        "-o|--output=write -O|--remote-name|--remote-name-all --output-dir=folder -D|--dump-header=write -c|--cookie-jar=write
         --trace=write --trace-ascii=write --stderr=write -K|--config=read -T|--upload-file= -d|--data=
         --data-ascii= --data-binary= --data-raw= --data-urlencode= --json= -F|--form= --form-string= -G|--get
         -I|--head -H|--header= -X|--request= -u|--user= -A|--user-agent= -e|--referer= -b|--cookie= -m|--max-time=
         --connect-timeout= -w|--write-out= -x|--proxy= -r|--range= -C|--continue-at= --retry= --retry-delay=
         --retry-max-time= --max-redirs= --resolve= --proto= --cacert=read -E|--cert=read --key=read --limit-rate=
         --unix-socket= --etag-save=write --libcurl=write --hsts=write --alt-svc=write",
    ),
    tool(
        "wget",
        Download,
        "-O|--output-document=write -o|--output-file=write -a|--append-output=write -P|--directory-prefix=folder
         -i|--input-file=read --post-data= --post-file= --body-data= --body-file= --method= --header= -t|--tries=
         -T|--timeout= -U|--user-agent= -e|--execute= -w|--wait= --use-askpass=program --save-cookies=write
         --rejected-log=write --warc-file=write --hsts-file=write",
    ),
    tool("psql pgcli cockroach", Database, "-c|--command= -f|--file=read -o|--output=write -L|--log-file=write"),
    tool("pg_dump pg_dumpall", Unknown, "-f|--file=write -F|--format= -d|--dbname= -h|--host= -U|--username="),
    tool("mysqldump", Unknown, "-r|--result-file=write -p|--password=? -u|--user= -h|--host="),
    tool("openssl", Unknown, "-out=write -keyout=write").styled(Style::Words),
    tool("mysql mariadb mycli", Database, "-e|--execute= -p|--password=? --tee=write"),
    tool("sqlite* duckdb litecli sqlcmd sqlplus clickhouse clickhouse-client cqlsh mongo mongosh usql", Database, "")
        .styled(Style::Words),
];
