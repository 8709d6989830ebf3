#include "sandbox/supervisor/files/file_call.h"

#include <linux/limits.h>
#include <linux/openat2.h>

#include <cstdio>

#include "base/fs/files.h"
#include "base/fs/path.h"
#include "sandbox/kernel/seccomp.h"

namespace belay::sandbox {
namespace {

Lookup lookup_for_target(const FileCall& call) {
  switch (call.call) {
    case Call::MakeDirectory:
    case Call::MakeNode:
    case Call::Symlink:
    case Call::Link:
    case Call::Unlink:
    case Call::Rename: return Lookup::Name;
    case Call::Open: {
      if ((call.flags & O_CREAT) != 0) return (call.flags & (O_EXCL | O_NOFOLLOW)) != 0 ? Lookup::Name : Lookup::Create;
      return (call.flags & O_NOFOLLOW) != 0 ? Lookup::NoFollow : Lookup::Follow;
    }
    default: return (call.flags & AT_SYMLINK_NOFOLLOW) != 0 ? Lookup::NoFollow : Lookup::Follow;
  }
}

Lookup lookup_for_source(const FileCall& call) {
  if (call.call == Call::Rename) return Lookup::Name;
  return (call.flags & AT_SYMLINK_FOLLOW) != 0 ? Lookup::Follow : Lookup::NoFollow;
}

bool names_descriptor(const Caller& caller, const CallShape& shape) {
  if (shape.target.path == kNoArgument) return true;
  // futimens is utimensat with no path.
  const bool sets_times = shape.call == Call::SetNanoseconds || shape.call == Call::SetMicroseconds;
  return sets_times && caller.argument(shape.target.path) == 0 && caller.directory(shape.target) != AT_FDCWD;
}

struct PathOptions {
  Lookup lookup = Lookup::Follow;
  bool may_be_empty = false;
  bool rooted_at_directory = false;  // openat2's RESOLVE_IN_ROOT.
  bool needs_object = false;
};

Result<Location> locate_argument(const Caller& caller, PathArguments where, Resolver& resolver,
                                 const PathOptions& options) {
  const int directory = caller.directory(where);
  BELAY_LET(path, caller.read_string(caller.argument(where.path)));
  if (path.empty() && options.may_be_empty) return resolver.locate_descriptor(caller, directory, options.needs_object);
  if (options.rooted_at_directory) return resolver.locate_in_root(caller, directory, path, options.lookup);
  return resolver.locate(caller, directory, path, options.lookup);
}

// A FUSE server may give each spelling an inode number of its own, and the entry's must be those of its path.
void align_entry(Location& location) {
  if (!location.respelled) return;
  Entry& entry = location.entry;
  if (const auto file = entry.status ? status_of(entry.path) : std::nullopt;
      file && location.is(file->st_mode & S_IFMT))
    entry.status = file;
  if (const auto folder = entry.parent_inode != 0 ? status_of(std::string(parent_path(entry.path))) : std::nullopt)
    entry.parent_inode = folder->st_ino;
}

bool is_other_id(unsigned wanted, unsigned own) { return wanted != ~0U && wanted != own; }

void read_values(const Caller& caller, FileCall& call) {
  if (call.values == kNoArgument) return;
  call.mode = static_cast<uint16_t>(caller.argument(call.values));
  // 0:0 is a whiteout, which anyone may make.
  call.makes_device = call.call == Call::MakeNode && (S_ISCHR(call.mode) || S_ISBLK(call.mode)) &&
                      caller.int_argument(call.values + 1) != 0;
  if (call.call != Call::Chown) return;
  static const uid_t own_user = ::getuid();
  static const gid_t own_group = ::getgid();
  call.owner = static_cast<uid_t>(caller.argument(call.values));
  call.group = static_cast<gid_t>(caller.argument(call.values + 1));
  call.names_other_ids = own_user != 0 && !is_32_bit(caller.call()) &&
                         (is_other_id(call.owner, own_user) || is_other_id(call.group, own_group));
}

// The size of one that names nobody: a version, and eight bytes each for the owner, the group and the others.
constexpr size_t kAclOfModeAlone = 28;

void read_plain_acl(const Caller& caller, FileCall& call) {
  std::array<uint8_t, kAclOfModeAlone> acl{};
  call.acl_is_mode = caller.argument(call.values + 2) == acl.size() &&
                     caller.read(caller.argument(call.values + 1), acl.data(), acl.size());
  call.mode = static_cast<mode_t>(acl[6] << 6 | acl[14] << 3 | acl[22]);
}

Status check_text(const Caller& caller, FileCall& call) {
  BELAY_LET(text, caller.read_string(caller.argument(call.values)));
  if (call.call == Call::Symlink) return text.empty() ? refusal(ENOENT) : Status();
  if (text.empty() || text.size() > XATTR_NAME_MAX) return refusal(ERANGE);
  call.attribute = std::move(text);
  if (call.call == Call::RemoveXattr) return {};
  if (call.attribute == "system.posix_acl_access") read_plain_acl(caller, call);
  call.names_other_ids = call.attribute.starts_with("system.posix_acl_") &&
                         caller.argument(call.values + 2) > kAclOfModeAlone && ::getuid() != 0;
  return {};
}

// The kernel finds these faults before it looks at a path.
Status check_arguments(const Caller& caller, FileCall& call) {
  if (call.call == Call::Symlink || call.call == Call::SetXattr || call.call == Call::RemoveXattr)
    BELAY_TRY(check_text(caller, call));
  if (call.call == Call::Truncate && static_cast<int64_t>(caller.argument(call.values)) < 0) return refusal(EINVAL);
  if (call.call == Call::MakeNode && S_ISDIR(call.mode)) return refusal(EPERM);
  if (call.call == Call::Rename && (call.flags & RENAME_EXCHANGE) != 0 && call.flags != RENAME_EXCHANGE)
    return refusal(EINVAL);
  if (call.call == Call::Open && (call.flags & (O_CREAT | O_DIRECTORY)) == (O_CREAT | O_DIRECTORY))
    return refusal(EINVAL);
  const int known = call.call == Call::Link ? AT_SYMLINK_FOLLOW | AT_EMPTY_PATH : AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
  if ((call.call == Call::Link || call.changes_metadata()) && (call.flags & ~known) != 0) return refusal(EINVAL);
  if (call.call == Call::Unlink && (call.flags & ~AT_REMOVEDIR) != 0) return refusal(EINVAL);
  return {};
}

bool is_dots(const Location& location) { return location.name == "." || location.name == ".."; }

int error_of_lookup(const Location& location) {
  if (!location.exists()) return location.absence;
  return location.trailing_slash && !location.is(S_IFDIR) ? ENOTDIR : 0;
}

int error_of_creation(const Location& location, bool makes_directory) {
  if (location.exists()) return EEXIST;
  if (location.absence != ENOENT) return location.absence;
  return location.trailing_slash && !makes_directory ? ENOENT : 0;
}

int error_of_open(const FileCall& call) {
  const Location& target = call.target;
  const bool creates = (call.flags & O_CREAT) != 0;
  if (creates && target.trailing_slash && !is_dots(target)) return EISDIR;
  if (!target.exists()) return creates && target.absence == ENOENT ? 0 : target.absence;
  if (creates && (call.flags & O_EXCL) != 0) return EEXIST;
  if (target.is(S_IFDIR)) return (creates || call.opens_for_writing()) && !call.opens_unnamed_file() ? EISDIR : 0;
  if (target.trailing_slash || (call.flags & O_DIRECTORY) != 0) return ENOTDIR;
  return target.is(S_IFLNK) ? ELOOP : 0;
}

// The kernel asks for the right to change the directory before it looks at the entry's type.
int error_of_wrong_type(const Location& target, int error) {
  if (is_dots(target) || (target.trailing_slash && error == EISDIR)) return error;
  return ::faccessat(target.parent->fd.get(), ".", W_OK, AT_EACCESS) != 0 && errno == EACCES ? EACCES : error;
}

int error_of_unlink(const FileCall& call) {
  const Location& target = call.target;
  if ((call.flags & AT_REMOVEDIR) == 0)
    return target.is(S_IFDIR) ? error_of_wrong_type(target, EISDIR) : error_of_lookup(target);
  if (is_dots(target)) return target.name == "." ? EINVAL : ENOTEMPTY;
  if (!target.exists()) return target.absence;
  return target.is(S_IFDIR) ? 0 : error_of_wrong_type(target, ENOTDIR);
}

int error_of_rename(const FileCall& call) {
  const bool keeps_target = (call.flags & RENAME_NOREPLACE) != 0;
  if (is_dots(call.source)) return EBUSY;
  if (is_dots(call.target)) return keeps_target ? EEXIST : EBUSY;
  if (!call.source.exists()) return call.source.absence;
  if (call.target.exists() && keeps_target) return EEXIST;
  if (!call.target.exists() && (call.target.absence != ENOENT || (call.flags & RENAME_EXCHANGE) != 0))
    return call.target.absence;
  const bool into_itself = is_within(parent_path(call.target.entry.path), call.source.entry.path);
  return into_itself && !call.target.trailing_slash ? EINVAL : 0;
}

}  // namespace

Result<std::optional<FileCall>> read_file_call(const Caller& caller, const CallShape& shape, Resolver& resolver,
                                               const Enforcement& is) {
  FileCall call{.call = shape.call, .values = shape.values, .thread = caller.thread()};
  call.flags = caller.flags(shape);
  read_values(caller, call);
  PathOptions options;
  if (shape.call == Call::OpenWithHow) {
    open_how how{};
    BELAY_TRY(caller.read(caller.argument(shape.values), &how, sizeof how));
    call = {.call = Call::Open,
            .flags = static_cast<int>(how.flags),
            .mode = static_cast<mode_t>(how.mode),
            .restricts_lookup = how.resolve != 0};
    options.rooted_at_directory = (how.resolve & RESOLVE_IN_ROOT) != 0;
    const bool only_reads = !call.opens_for_writing() && (call.flags & O_CREAT) == 0;
    if ((call.flags & O_PATH) != 0 || (only_reads && !is.traps_reads)) return std::nullopt;
  }
  BELAY_TRY(check_arguments(caller, call));

  const bool may_be_empty = call.call != Call::Open && (call.flags & AT_EMPTY_PATH) != 0;
  if (shape.source.path != kNoArgument) {
    BELAY_LET(source, locate_argument(caller, shape.source, resolver,
                                      {lookup_for_source(call), may_be_empty && call.call == Call::Link}));
    if (const int error = call.call == Call::Link ? error_of_lookup(source) : 0) return refusal(error);
    call.source = std::move(source);
  }
  options.lookup = lookup_for_target(call);
  options.may_be_empty = may_be_empty && options.lookup != Lookup::Name;
  options.needs_object = call.names_other_ids;
  call.by_descriptor = names_descriptor(caller, shape);
  if (call.by_descriptor && caller.int_argument(0) < 0) return refusal(EBADF);
  BELAY_LET(target, call.by_descriptor ? resolver.locate_descriptor(caller, caller.int_argument(0),
                                                                    is.brokers_files || call.names_other_ids)
                                       : locate_argument(caller, shape.target, resolver, options));
  call.target = std::move(target);
  align_entry(call.source);
  align_entry(call.target);
  return std::optional(std::move(call));
}

int foregone_error(const FileCall& call) {
  switch (call.call) {
    case Call::Open: return error_of_open(call);
    case Call::MakeDirectory:
    case Call::MakeNode:
    case Call::Symlink:
    case Call::Link: return error_of_creation(call.target, call.call == Call::MakeDirectory);
    case Call::Unlink: return error_of_unlink(call);
    case Call::Rename: return error_of_rename(call);
    case Call::Truncate: return call.target.is(S_IFDIR) ? EISDIR : error_of_lookup(call.target);
    default: return error_of_lookup(call.target);
  }
}

}  // namespace belay::sandbox
