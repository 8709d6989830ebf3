#include "base/result.h"

#include <system_error>

namespace belay {

Failure fail(std::string message, ErrorKind kind) { return Failure(Error{std::move(message), 0, kind}); }

Failure fail(Error error) { return Failure(std::move(error)); }

Failure fail_errno(std::string_view action, std::string_view path, int code) {
  std::string message = "cannot " + std::string(action);
  if (!path.empty()) message += " " + std::string(path);
  return Failure(Error{message + ": " + errno_text(code), code});
}

std::string errno_text(int code) { return std::generic_category().message(code); }

}  // namespace belay
