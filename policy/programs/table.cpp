// The table of programs. A new one is usually a row that reuses a handler, and a case in tests/cases/.
#include <array>

#include "policy/programs/handlers.h"

namespace belay::policy::programs {
namespace {

using enum Style;

// A program that runs the command that follows its own options and `own_operands` operands.
constexpr Program wrapper(std::string_view names, std::string_view valued = {}, size_t own_operands = 0) {
  return {.names = names, .syntax = {valued, own_operands}, .runs = runs_rest};
}

// The same, for `tool run COMMAND`.
constexpr Program runner(std::string_view names, std::string_view subcommands, std::string_view valued = {},
                         size_t own_operands = 1) {
  return {.names = names, .syntax = {valued, own_operands, Exact}, .runs = runs_rest, .subcommands = subcommands};
}

constexpr Program harmless(Program program, std::string_view options = {}) {
  program.harmless = options;
  return program;
}

// A program that the guards have rules for. They cope with options that are missing from `valued`.
constexpr Program tool(std::string_view names, std::string_view valued = {}, Style style = Exact) {
  return {.names = names, .syntax = {valued, SIZE_MAX, style}, .is_guarded = true};
}

constexpr Program guarded(Program program) {
  program.is_guarded = true;
  return program;
}

// It runs a command in a container or on another machine: after one of `subcommands`, or as the value of `script`.
constexpr Program remote(Program program, std::string_view subcommands, std::string_view script = {}) {
  program.runs = runs_elsewhere;
  program.subcommands = subcommands;
  program.script = script;
  return program;
}

constexpr Program client(Program program, Language language, std::string_view statements = {}) {
  program.language = language;
  program.statements = statements;
  program.prints = prints_statements;
  return program;
}

constexpr std::string_view kTransferOptions = "t S target-directory suffix";

constexpr auto kPrograms = std::to_array<Program>({
    // Removers.
    {.names = "rm grm rm.exe srm safe-rm unlink", .files = Files::Removes, .removes = removes_like_rm},
    {.names = "rmdir grmdir", .files = Files::Removes, .removes = removes_empty_directories},
    {.names = "rimraf del-cli trash trash-put rmtrash", .inert = "dry-run", .removes = removes_trees},
    {.names = "gio", .removes = removes_with_subcommand},
    {.names = "shred gshred", .syntax = {"n s iterations size random-source"}, .removes = shreds},
    {.names = "mv gmv", .syntax = {kTransferOptions}, .files = Files::Moves, .removes = moves},
    {.names = "chmod", .removes = changes_modes},
    {.names = "chown chgrp", .syntax = {"from"}, .removes = changes_owners},
    {.names = "find gfind bfs", .syntax = {"", 0}, .removes = find_deletes, .runs = find_runs},
    {.names = "rsync",
     .syntax = {"e f B T M rsh filter exclude include exclude-from include-from files-from link-dest compare-dest "
                "copy-dest backup-dir suffix temp-dir partial-dir log-file chmod chown port timeout bwlimit rsync-path "
                "max-size min-size max-delete password-file out-format info",
                SIZE_MAX, Exact},
     .inert = "n dry-run list-only",
     .removes = mirrors},
    {.names = "tar gtar", .syntax = {"f C T X file directory exclude"}, .removes = archives_and_removes},
    {.names = "git hub",
     .syntax = {"C c o git-dir work-tree namespace config-env attr-source push-option", 0, Exact},
     .removes = cleans_work_tree,
     .runs = runs_words_or_text,
     .prints = prints_repository_path,
     .subcommands = "foreach rebase bisect",
     .variable = "GIT_WORK_TREE",
     .is_guarded = true},
    {.names = "rclone",
     .syntax =
         {"f filter filter-from exclude exclude-from exclude-if-present include include-from files-from files-from-raw "
          "min-age max-age min-size max-size max-depth max-delete backup-dir suffix compare-dest copy-dest config "
          "transfers checkers bwlimit tpslimit retries timeout stats log-file log-level modify-window buffer-size",
          SIZE_MAX, Exact},
     .inert = "n dry-run",
     .removes = removes_like_rclone,
     .is_guarded = true},
    {.names = "borg borg2 borgbackup",
     .syntax =
         {"r a P c H d w m y e repo glob-archives match-archives prefix first last sort-by keep-within keep-last "
          "keep-secondly keep-minutely keep-hourly keep-daily keep-weekly keep-monthly keep-yearly lock-wait umask "
          "remote-path rsh threshold exclude"},
     .inert = "n dry-run cache-only",
     .removes = removes_like_borg,
     .variable = "BORG_REPO"},
    {.names = "restic rustic",
     .syntax = {"r p o t repo repository-file password-file password-command option cache-dir cacert key-hint "
                "limit-upload limit-download retry-lock compression pack-size target",
                SIZE_MAX, Exact},
     .inert = "n dry-run",
     .removes = removes_like_restic,
     .variable = "RESTIC_REPOSITORY"},
    {.names = "btrfs", .syntax = {"i subvolid format log"}, .inert = "dry-run", .removes = removes_like_btrfs},

    // Writers to block devices.
    {.names = "dd gdd dcfldd", .removes = overwrites_output_file},
    {.names = "mkfs mke2fs mkswap mkdosfs mkntfs blkdiscard pvcreate", .removes = overwrites_operands},
    {.names = "wipefs", .syntax = {"o t O offset types output"}, .inert = "n no-act", .removes = wipes_signatures},
    {.names = "sgdisk parted sfdisk cryptsetup", .removes = repartitions},
    {.names = "tee", .files = Files::Writes, .removes = overwrites_operands, .prints = prints_input},
    {.names = "cp", .syntax = {kTransferOptions}, .files = Files::Copies, .removes = copies},

    // What changes where a later removal leads.
    {.names = "ln", .syntax = {kTransferOptions}, .files = Files::Copies, .removes = links},
    {.names = "mount", .syntax = {"t o L U types options"}, .removes = mounts},
    {.names = "umount", .syntax = {"t O types"}, .removes = unmounts},

    // Wrappers.
    harmless(wrapper("nohup noglob builtin")),
    harmless(wrapper("command"), "p"),
    harmless(wrapper("nice", "n adjustment"), "n adjustment 0 1 2 3 4 5 6 7 8 9"),
    harmless(wrapper("stdbuf", "i o e input output error"), "i o e input output error"),
    harmless(wrapper("time gtime", "f o format output"), "p"),
    harmless(wrapper("timeout gtimeout", "s k signal kill-after", 1),
             "s k v signal kill-after verbose foreground preserve-status"),
    harmless({.names = "xargs gxargs",
              .syntax = {"a d E I J L n P s arg-file delimiter max-args max-procs max-chars process-slot-var", 0, Gnu,
                         "e i l"},
              .runs = runs_like_xargs}),
    wrapper("setsid busybox toybox coreutils nocorrect unbuffer eatmydata fakeroot chronic torsocks"),
    wrapper("ionice caffeinate", "n c t w class classdata"),
    wrapper("taskset chrt chroot setarch gosu su-exec faketime", "userspec groups", 1),
    wrapper("strace ltrace valgrind", "a b e E I o O p P s S u X"),
    wrapper("unshare nsenter setpriv prlimit systemd-run systemd-inhibit xvfb-run", "t S G unit uid gid reuid regid"),
    wrapper("tini dumb-init firejail proxychains proxychains4 rlwrap numactl catchsegv corepack flatpak-spawn"),
    wrapper("sshpass", "p f d P"),
    wrapper("env-cmd", "e f r environments file rc-file"),
    wrapper("envdir envchain", "", 1),
    {.names = "npx bunx pnpx uvx shx cross-env",
     .syntax = {"p w c package workspace prefix from with call", 0, Exact},
     .runs = runs_rest,
     .script = "c call"},
    {.names = "dotenv dotenvx",
     .syntax = {"e f v file env env-file", 0, Exact},
     .runs = runs_past_subcommand,
     .subcommands = "run"},
    {.names = "rtk",
     .syntax = {"", 0, Exact},
     .runs = runs_past_subcommand,
     .subcommands = "proxy err test summary run"},
    {.names = "nix", .runs = runs_after_option, .subcommands = "-c --command"},
    {.names = "doppler infisical",
     .syntax = {"p c t project config token env path command", 1, Exact},
     .runs = runs_rest,
     .subcommands = "run",
     .script = "command"},
    {.names = "sops", .syntax = {"", 2, Exact}, .runs = runs_rest_as_script, .subcommands = "exec-env exec-file"},
    runner("op bws teller volta pipx toolbox", "run", "env-file account node spec"),
    guarded(runner("railway", "run", "e s environment service")),
    runner("uv poetry pipenv pdm hatch pixi rye conda mamba micromamba devbox", "run",
           "n p name prefix with python project directory env-file extra group package"),
    runner("bundle asdf pyenv rbenv nodenv goenv fnm opam stack cabal composer", "exec", "using"),
    runner("aws-vault chamber rustup", "exec run", "d duration region", 2),
    guarded(runner("npm", "exec x", "w workspace prefix package")),
    guarded(runner("pnpm yarn bun", "exec dlx x", "F C filter dir cwd package")),
    runner("direnv", "exec", "", 2),
    {.names = "mise",
     .syntax = {"c command", SIZE_MAX, Exact},
     .runs = runs_after_option,
     .subcommands = "--",
     .script = "c command"},
    {.names = "flock",
     .syntax = {"w E c timeout wait conflict-exit-code command", 1},
     .runs = runs_rest,
     .script = "c command"},
    {.names = "script sg nix-shell", .syntax = {"c command run"}, .runs = runs_rest, .script = "c command run"},
    {.names = "watch", .syntax = {"n q interval", 0}, .runs = runs_rest_as_script},
    {.names = "sudo doas pkexec run0",
     .syntax = {"u g h p C D R T U r t user group host prompt chdir chroot close-from command-timeout role type", 0},
     .inert = "l e v V list edit validate",
     .runs = runs_as_other_user,
     .directory = "D chdir"},
    {.names = "su runuser",
     .syntax = {"c s g G u command shell group user"},
     .runs = runs_like_su,
     .script = "c command"},
    {.names = "env genv",
     .syntax = {"u C S a unset chdir split-string argv0", 0},
     .runs = runs_like_env,
     .directory = "C chdir"},
    {.names = "sh bash zsh dash ash ksh ksh93 mksh pdksh posh yash rbash csh tcsh fish belay-sh",
     .syntax = {"o O rcfile init-file", 0, Exact},
     .inert = "n",
     .runs = runs_shell},
    {.names = "parallel", .syntax = {"j P n N I jobs", 0}, .inert = "dry-run", .runs = runs_like_parallel},
    {.names = "at batch", .syntax = {"f q t"}, .inert = "l r d c", .runs = runs_input},
    {.names = "fd fdfind",
     .syntax = {"e t d E S j extension type max-depth exclude size changed-before changed-within"},
     .risky = "x X l exec exec-batch list-details",
     .runs = fd_runs},
    {.names = "belay", .syntax = {"", 0}, .runs = runs_under_belay},

    // What runs a command elsewhere, and what the guards look at.
    {.names = "ssh autossh", .syntax = {"b B c D e E F i I J l L m o O p Q R S w W", 1}, .runs = runs_like_ssh},
    remote({.names = "lxc incus multipass limactl adb buildah machinectl virsh wsl ddev lando minikube"}, ""),
    {.names = "tmux concurrently hyperfine kamal", .runs = runs_words_or_text},
    remote({.names = "vagrant", .syntax = {"c command"}}, "ssh", "c command"),
    remote(tool("docker podman podman-remote nerdctl finch", "H p host context config project-name env-file profile"),
           "exec run"),
    remote(tool("docker-compose podman-compose sail", "f p file project-name env-file profile"),
           "exec run artisan art php"),
    {.names = "kubectl oc k kubecolor microk8s.kubectl",
     .syntax = {"n l f o c namespace context selector filename output container", SIZE_MAX, Exact},
     .runs = runs_elsewhere,
     .prints = prints_resource_names,
     .subcommands = "exec run rsh",
     .is_guarded = true},
    tool("helm helm3 microk8s.helm microk8s.helm3", "n namespace kube-context"),
    tool("helmfile", "e f l"),
    tool("gh", "X R H f F method repo header"),
    tool("glab"),
    client(tool("psql pgcli usql", "c d f h p U v o command dbname file host port username"), Language::Sql,
           "c command"),
    client(tool("cockroach clickhouse-client sqlcmd cqlsh", "e q Q f h execute query file"), Language::Sql,
           "e q Q execute query"),
    client({.names = "mysql mariadb mycli mysqlsh",
            .syntax = {"e u h P D S execute user host port database init-command", SIZE_MAX, Exact, "p"},
            .is_guarded = true},
           Language::MySql, "e execute init-command"),
    client(tool("mongosh mongo", "h u p eval username password host port"), Language::Mongo, "eval"),
    client(tool("redis-cli valkey-cli keydb-cli", "h p a n u s r i user pass"), Language::Redis),
    client(tool("nc ncat netcat telnet"), Language::Redis),
    tool("dropdb pg_dropcluster", "h p U"),
    tool("pg_restore", "h p U d f j n t"),
    {.names = "mysqladmin mariadb-admin", .syntax = {"u h P S", SIZE_MAX, Exact, "p"}, .is_guarded = true},
    tool("mongorestore mongoimport", "h"),
    client(tool("prisma", "schema file"), Language::Sql),
    client(tool("rails rake", "e"), Language::Sql),
    client(tool("django-admin django-admin.py manage.py django", "settings database"), Language::Sql),
    tool("artisan art"),
    client(tool("supabase", "f file"), Language::Sql, "sql"),
    tool("drizzle-kit"),
    tool("sequelize sequelize-cli"),
    tool("typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm ace payload"),
    tool("console"),
    client(tool("wp"), Language::MySql, "execute"),
    tool("drush"),
    tool("dbmate"),
    client(tool("turso pscale neonctl"), Language::Sql, "execute"),
    tool("firebase"),
    tool("knex"),
    tool("alembic", "c n x"),
    tool("flask"),
    tool("mix"),
    tool("sqlx diesel"),
    tool("dotnet"),
    tool("flyway liquibase", "", SingleDash),
    tool("terraform tofu opentofu tf tflocal", "var var-file target", SingleDash),
    tool("terragrunt", "var var-file target", SingleDash),
    tool("pulumi", "s C m stack cwd message"),
    tool("cdk aws-cdk cdktf"),
    tool("serverless sls sst sam azd"),
    tool("eksctl"),
    remote(tool("aws aws-cli awscli aws2",
                "profile region endpoint-url output query color ca-bundle cli-read-timeout cli-connect-timeout exclude "
                "include acl storage-class cache-control command"),
           "execute-command", "command"),
    client(remote(tool("gcloud", "x project account configuration zone region exclude command"), "ssh", "command"),
           Language::Sql),
    tool("gsutil", "h o u i x y j"),
    tool("bq"),
    tool("az", "g n s c resource-group name subscription delete-destination"),
    tool("azcopy"),
    tool("s3cmd", "exclude include"),
    tool("s5cmd"),
    tool("mc mcli"),
    tool("doctl hcloud linode-cli"),
    client(remote(tool("fly flyctl", "a C app command"), "ssh", "C command"), Language::Sql),
    client({.names = "heroku",
            .syntax = {"a r c app remote command", SIZE_MAX, Exact},
            .runs = runs_words_or_text,
            .subcommands = "run run:detached",
            .is_guarded = true},
           Language::Sql, "c command"),
    client(tool("wrangler", "command"), Language::Sql, "command"),

    // Their arguments may name programs, but they run none.
    {.names =
         "man info tldr help type hash whatis whereis apropos stat du ag ack logger say cowsay notify-send "
         "apt apt-get apt-cache dpkg dnf yum apk pacman brew pip pip3 gem cargo go hg svn jj yadm make just "
         "locate plocate pgrep pkill pidof killall ldd objdump readelf nm cc gcc g++ clang clang++ shellcheck shfmt "
         "pytest vi vim nvim nano emacs code"},

    // Programs whose output ends up as a target.
    {.names = "mktemp", .syntax = {"p suffix"}, .prints = prints_temporary_path},
    {.names = "dirname", .prints = prints_directory_name},
    {.names = "basename", .syntax = {"s suffix"}, .prints = prints_base_name},
    {.names = "realpath readlink grealpath greadlink", .prints = prints_real_path},
    {.names = "which", .prints = prints_program_path},
    {.names = "whoami id logname", .prints = prints_user},
    {.names = "printenv", .prints = prints_variable},
    {.names = "ls", .syntax = {"I ignore hide"}, .prints = prints_listing},
    {.names = "cat tac", .files = Files::Reads, .prints = prints_files},
    {.names = "uniq", .syntax = {"f s w"}, .files = Files::Reads, .prints = prints_files},
    {.names = "sort",
     .syntax = {"k t o S T key field-separator"},
     .files = Files::Reads,
     .risky = "o T output compress-program temporary-directory",
     .prints = prints_files},
    {.names = "head tail", .syntax = {"n c lines bytes"}, .files = Files::Reads, .prints = prints_some_lines},
    {.names = "grep egrep fgrep",
     .syntax = {"e f m A B C regexp file include exclude exclude-dir"},
     .files = Files::Searches,
     .prints = prints_matching_lines},
    {.names = "awk gawk", .prints = prints_column},
    {.names = "base64", .files = Files::Reads, .prints = prints_decoded},
    {.names = "tr", .prints = prints_translated},

    // Programs that only the rules look at.
    {.names = "nl wc diff cmp comm fmt pr rev paste less more od strings tsort md5sum sha1sum sha256sum sha512sum",
     .files = Files::Reads},
    {.names = "cut", .syntax = {"b c d f"}, .files = Files::Reads},
    {.names = "rg",
     .syntax = {"e f m A B C g t T regexp file glob"},
     .files = Files::Searches,
     .risky = "z pre search-zip hostname-bin"},
    {.names = "sed", .syntax = {.valued = "e f l expression file line-length", .attached = "i"}},
    {.names = "mkdir", .syntax = {"m mode"}, .files = Files::Writes},
    {.names = "touch truncate", .syntax = {"d r t s date reference size"}, .files = Files::Writes},
    {.names = "install", .syntax = {"t S m o g target-directory suffix"}, .files = Files::Copies},
    {.names = "ps", .syntax = {"o O p q u U g G C t s sort format pid user"}},
    {.names = "file", .risky = "m f C magic-file files-from compile"},
    {.names = "ss", .risky = "K D kill diag"},
    {.names = "lsof", .risky = "D"},
    {.names = "tput", .risky = "S"},
});

struct NamedProgram {
  std::string_view name;
  const Program* program = nullptr;
};

constexpr size_t count_names() {
  size_t count = 0;
  for (const Program& program : kPrograms) count += std::ranges::count(program.names, ' ') + 1;
  return count;
}

constexpr auto kProgramsByName = [] {
  std::array<NamedProgram, count_names()> index;
  size_t count = 0;
  for (const Program& program : kPrograms) {
    for (size_t at = 0; at < program.names.size(); at += index[count++].name.size() + 1)
      index[count] = {program.names.substr(at, program.names.find(' ', at) - at), &program};
  }
  std::ranges::sort(index, {}, &NamedProgram::name);
  return index;
}();
static_assert(std::ranges::adjacent_find(kProgramsByName, {}, &NamedProgram::name) == kProgramsByName.end());

}  // namespace

const Program* find_program(std::string_view name) {
  if (name.starts_with("mkfs.")) name = "mkfs";
  const auto* found = std::ranges::lower_bound(kProgramsByName, name, {}, &NamedProgram::name);
  if (found != kProgramsByName.end() && found->name == name) return found->program;
  // Under WSL, Windows' own programs reach the same servers.
  const Program* native =
      name.ends_with(".exe") || name.ends_with(".cmd") ? find_program(name.substr(0, name.size() - 4)) : nullptr;
  return native != nullptr && native->is_guarded ? native : nullptr;
}

}  // namespace belay::policy::programs
