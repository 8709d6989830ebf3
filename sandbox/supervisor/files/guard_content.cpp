// Reading and writing files, and changing their attributes.
#include <linux/major.h>
#include <sys/sysmacros.h>

#include "base/fs/path.h"
#include "base/word_list.h"
#include "sandbox/supervisor/files/guard.h"

namespace belay::sandbox {
namespace {

// The Landlock backend's /proc is the host's. These are what ps shows of anybody's processes.
bool is_public_process_file(const Location& location) {
  return location.is(S_IFDIR) || is_one_of(location.name, "stat statm status cmdline comm cgroup mountinfo");
}

mode_t bits_changed_by(const FileCall& chmod) { return (chmod.mode ^ chmod.target.entry.status->st_mode) & 07777; }

bool sets_what_is_there(const FileCall& call) {
  const struct stat& status = *call.target.entry.status;
  const auto keeps = [](unsigned wanted, unsigned id) { return wanted == ~0U || wanted == id; };
  if (call.acl_is_mode) return (bits_changed_by(call) & 0777) == 0;
  if (call.call == Call::Chmod) return bits_changed_by(call) == 0;
  return call.call == Call::Chown && keeps(call.owner, status.st_uid) && keeps(call.group, status.st_gid);
}

}  // namespace

Status Guard::check_read(const Location& location) {
  if (!is_.traps_reads || location.is_nameless()) return {};
  const auto refuse = [&](const std::string& path, std::optional<size_t> rule) {
    return block({Operation::Read, path, BlockCause::Rule, rule}, EACCES);
  };
  if (const auto access = boundary_.read_access(location.entry.path); access.denied)
    return refuse(location.entry.path, access.rule);
  // A pattern names a symlink as well as a file.
  for (const std::string& link : location.links) {
    const auto access = boundary_.read_access(link);
    if (access.denied && plan_.rules[*access.rule].form == PathForm::Glob) return refuse(link, access.rule);
  }
  if (!is_.brokers_files) return {};
  // The broker would open these with its own right to look into processes.
  if (host_.is_foreign_process(location.entry.path) && !is_public_process_file(location)) return refusal(EACCES);
  const bool may_be_proc =
      location.is(S_IFREG) && major(location.entry.status->st_dev) == 0 && !is_within(location.entry.path, "/proc");
  if (may_be_proc && host_.is_on_procfs(location)) return refusal(EACCES);
  return {};
}

Status Guard::check_content(const Location& location, bool appends) {
  const std::string& path = location.entry.path;
  BELAY_TRY(check_writable(path));
  for (const std::string& link : location.links) {
    for (const Pattern& pattern : boundary_.write_denied_patterns) {
      if (pattern.depth_covering(link) >= 0) return block_write(link, pattern.rule, EROFS);
    }
  }
  if (append_only_.holds(path) && !appends && !append_only_.may_change(location)) return block_loss(location);
  return check_repository(location, EROFS);
}

Result<Permit> Guard::judge_device(const FileCall& call) {
  const Location& target = call.target;
  const std::string& path = target.entry.path;
  const Permit direct = (call.flags & O_ACCMODE) == O_RDONLY ? Permit::Access : Permit::ByKernel;
  const bool inherited = descriptors_.can_write_to(*target.entry.status);
  if (inherited || boundary_.is_granted_device(path) || path == "/dev/ptmx" || path == "/dev/pts/ptmx") return direct;
  if (host_.is_own_terminal(target)) return is_.backend == Backend::Namespace ? direct : Permit::Access;
  return block({call.opens_for_writing() ? Operation::Write : Operation::Read, path, BlockCause::Device}, EACCES);
}

Result<Permit> Guard::judge_open(const FileCall& call) {
  const Location& target = call.target;
  const std::string& path = target.entry.path;
  if (call.opens_unnamed_file()) {
    const bool is_open_to_all = added_.is_shared_temp(path) && !boundary_.write_access(path).rule;
    return is_open_to_all ? Permit::Access : permit_if(check_writable(path), Permit::Access);
  }
  if (!target.exists() && append_only_.holds(path) && drops_borg_archives(path, call.thread, host_))
    return block(
        {Operation::Write, path, BlockCause::Rule, boundary_.write_access(path).rule, "it would drop archives"}, EPERM);
  if (!target.exists()) return permit_if(check_creation(target, S_IFREG));
  if (const Status readable = call.opens_for_reading() ? check_read(target) : Status(); !readable) {
    if (!verdict_.block || !git_has_content_of(call)) return fail(readable.error());
    verdict_.block.reset();
  }
  if (target.is(S_IFCHR) || target.is(S_IFBLK)) {
    // A file that a read rule covers shows as a device.
    if (is_.hidden.at(path) != nullptr) BELAY_TRY(check_writable(path));
    return judge_device(call);
  }
  if (!call.opens_for_writing()) return Permit::Access;
  const Permit direct = (call.flags & O_ACCMODE) == O_RDONLY ? Permit::Access : Permit::ByKernel;
  if (target.is_nameless()) return target.is(S_IFIFO) ? direct : Permit::Access;
  if (host_.is_own_process(path)) return is_.backend == Backend::Namespace ? direct : Permit::Access;
  if (target.through_descriptor && descriptors_.can_write_to(*target.entry.status) &&
      boundary_.write_access(path).writing != Writing::Free)
    return direct;
  if (rewrites_sound_git_file(call)) return Permit::Pointless;
  const bool appends = append_only_.holds(path) && append_only_.may_append(call);
  return permit_if(check_content(target, appends), target.is(S_IFREG) ? Permit::Change : Permit::Access);
}

// Tools that copy into an append-only place set the attributes of what is there in passing.
Result<Permit> Guard::judge_old_metadata(const FileCall& call) {
  const Location& target = call.target;
  if (call.sets_times() && append_only_.has_added_to(target)) return Permit::Change;
  if (sets_what_is_there(call) || (call.sets_times() && append_only_.ignores_times_of(target)))
    return Permit::Pointless;
  // cp does this to every folder.
  if (call.call == Call::RemoveXattr && call.attribute == "system.posix_acl_default") return Permit::Pointless;
  // There `rsync -a` finds every mode wrong, each night.
  if ((call.call == Call::Chmod || call.call == Call::Chown || call.acl_is_mode) && !host_.keeps_modes(target))
    return Permit::Pointless;
  return block_loss(target);
}

Result<Permit> Guard::judge_metadata(const FileCall& call) {
  const Location& target = call.target;
  const std::string& path = target.entry.path;
  if (target.is_nameless() || host_.is_own_terminal(target)) return Permit::Access;
  // `touch /dev/null` is common, and its times mean nothing.
  if (call.sets_times() && target.is(S_IFCHR) && boundary_.is_granted_device(path)) return Permit::Pointless;
  if (append_only_.holds(path) && boundary_.write_access(path).writing == Writing::AppendOnly &&
      !append_only_.may_change(target))
    return judge_old_metadata(call);
  // `chmod -R` and `chown -R` pass through .git and the like.
  if (sets_what_is_there(call) && boundary_.writable.holding(path) != nullptr && built_in_rule_for(path))
    return Permit::Pointless;
  if (const auto* link = boundary_.links.at(path)) return block_write(path, link->second.rule, EROFS);
  // `git init` flips this bit to find out whether modes work, and sets core.fileMode by the answer.
  if (call.call == Call::Chmod && bits_changed_by(call) == S_IXUSR && !append_only_.holds(path)) {
    const auto rule = built_in_rule_for(path);
    if (rule && plan_.rules[*rule].allows_harmless_git_config) return Permit::Change;
  }
  if (const Status writable = check_content(target); !writable) {
    if (!call.sets_times() || access_to(path).writing != Writing::Free || !repositories_.rule_for(path))
      return fail(writable.error());
    verdict_.block.reset();
    return Permit::Pointless;
  }
  const bool sets_capabilities = call.attribute == "security.capability" && !plan_.allow_nested_user_namespaces;
  if ((sets_capabilities || call.attribute.starts_with("trusted.")) && call.call == Call::SetXattr && host_.is_root()) {
    const char* what = sets_capabilities ? "file capabilities" : "a trusted.* attribute";
    return block({Operation::Write, path, BlockCause::Privilege, {}, what}, EPERM);
  }
  return Permit::Change;
}

// Only a question, so a no is not a block.
Result<Permit> Guard::judge_access_test(const Location& target) const {
  if (target.is_nameless() || (!target.is(S_IFREG) && !target.is(S_IFDIR))) return Permit::ByKernel;
  const std::string& path = target.entry.path;
  if (host_.is_own_process(path)) return Permit::ByKernel;
  const WriteAccess access = access_to(path);
  if (access.writing != Writing::Denied || (!access.rule && added_.is_shared_temp(path))) return Permit::Access;
  if (descriptors_.can_write_to(*target.entry.status) && target.through_descriptor) return Permit::ByKernel;
  return refusal(EROFS);
}

Verdict Guard::judge_rewrite(const struct stat& file) const {
  const std::string* path = append_only_.appended_to(inode_of(file));
  if (path == nullptr) return {Permit::Access};
  return {Permit::Refused, EPERM, Block{Operation::Write, *path, BlockCause::Rule, boundary_.write_access(*path).rule}};
}

}  // namespace belay::sandbox
