# Prints the lines of a header that can be precompiled for the C++ file $SOURCE without changing what that file means.
#
# It follows the includes at the top of the file, through the project's own headers, which it finds in $FOLDERS (one to
# a line). It leaves those out, since they are edited. The standard headers and Swapgate's mean the same wherever they
# are included, unless a reserved macro configures them. Another library's may depend on anything before it, so it is
# taken only if $TAKES_LIBRARIES is set, and only includes and macros precede it. In any doubt the list ends.

BEGIN {
  folder_count = split(ENVIRON["FOLDERS"], folders, "\n")
  only_directives = ENVIRON["TAKES_LIBRARIES"] != ""
  read_file(ENVIRON["SOURCE"], 1)
}

function is_standard(name) {
  return name ~ /^[a-z_]+$/ ||
         name ~ /^(ctype|errno|float|inttypes|limits|math|signal|std(arg|bool|def|int|io|lib)|string|time|wchar)\.h$/
}

# Macros in lower case count, as in "#define private public".
function may_configure(macro) {
  return macro !~ /^[A-Z]/ || macro ~ /^(NDEBUG$|SWG_)/
}

function exists(path,    line, status) {
  if (path in seen) return 1
  status = (getline line < path)
  close(path)
  return status >= 0
}

# Empty if the header is not the project's.
function own_path(name, is_quoted, includer,    path, number) {
  if (name ~ /^\//) return name
  path = includer
  sub(/[^\/]*$/, "", path)
  if (is_quoted && exists(path name)) return path name
  if (name ~ /^swapgate\// || (is_standard(name) && name !~ /\.h$/)) return ""
  for (number = 1; number <= folder_count; number++) {
    path = folders[number] "/" name
    if (folders[number] != "" && exists(path)) return path ~ /^\/usr\/(local\/)?(include|lib)/ ? "" : path
  }
  return ""
}

# Macros are printed only once a header may need them, so that editing another leaves the list as it is.
function take(name, is_library) {
  if (is_library || macros_configure) {
    printf "%s", macros
    macros = ""
  }
  print "#include <" name ">"
  seen[name] = 1
}

function include(operand, includer, is_conditional,    name, path) {
  if (!match(operand, /^("[^"]+"|<[^>]+>)/)) exit
  name = substr(operand, 2, RLENGTH - 2)
  path = own_path(name, operand ~ /^"/, includer)
  if (path != "") {
    if (path in seen) return
    if (is_conditional) exit
    read_file(path, 0)
  } else if (name in seen || name == "cassert" || name == "assert.h") {
    return
  } else if (is_standard(name) || name ~ /^swapgate\//) {
    if (follows_code && name ~ /^(math|stdlib)\.h$/) exit # Their overloads would change what abs(1.5) means up there.
    if (!is_conditional) take(name, 0)
  } else {
    if (!only_directives) exit
    take(name, 1)
  }
}

function define(word, macro, line) {
  if (word == "define" && only_directives && line !~ /\\$/) {
    macros = macros line "\n"
    if (may_configure(macro)) macros_configure = 1
    return
  }
  if (may_configure(macro)) exit
  only_directives = 0
}

# A string may hold what looks like a comment.
function without_comments(line,    kept, token) {
  while (1) {
    if (in_comment) {
      if (!index(line, "*/")) return kept
      line = " " substr(line, index(line, "*/") + 2)
      in_comment = 0
    }
    if (!match(line, /\/\/|\/\*|"([^"\\]|\\.)*"|'([^'\\]|\\.)'/)) return kept line
    token = substr(line, RSTART, RLENGTH)
    kept = kept substr(line, 1, RSTART - 1)
    line = substr(line, RSTART + RLENGTH)
    if (token == "//") return kept
    if (token == "/*") in_comment = 1
    else kept = kept token
  }
}

# An include guard is no condition. It is told by its place and its name, since "#ifndef OPTION" may stand there too.
function read_file(path, is_source,    line, is_first, lines, depth, guard, word, operand, macro) {
  seen[path] = 1
  for (is_first = 1; (getline line < path) > 0; is_first = 0) {
    if (is_first) sub(/^\357\273\277/, "", line)
    line = without_comments(line)
    gsub(/^[ \t]+|[ \t\r]+$/, "", line)
    if (line == "") continue
    if (++lines == 2 && guard != "" && line !~ "^#[ \t]*define[ \t]+" guard "([ \t]|$)") exit # It was a condition.
    if (!match(line, /^#[ \t]*[a-z_]+/)) {
      if (is_source) exit
      only_directives = 0
      follows_code = 1
      continue
    }
    word = substr(line, 2, RLENGTH - 1)
    operand = substr(line, RLENGTH + 1)
    sub(/^[ \t]+/, "", word)
    sub(/^[ \t]+/, "", operand)
    macro = operand
    sub(/[^A-Za-z0-9_].*/, "", macro)

    if (word == "ifndef" && lines == 1 && macro ~ /_(H|HH|HPP|HXX|INCLUDED)_*$/) guard = macro
    else if (word == "define" && lines == 2 && macro == guard) continue
    else if (word == "pragma" && operand == "once") continue
    else if (word == "include") include(operand, path, depth > 0)
    else if (word == "define" || word == "undef") define(word, macro, line)
    else if (word ~ /^if/) { depth++; only_directives = 0 }
    else if (word == "endif") { if (depth > 0) depth-- }
    else if (depth == 0 || word !~ /^(el|error|warning)/) exit
  }
  if (in_comment) exit
  close(path)
}
