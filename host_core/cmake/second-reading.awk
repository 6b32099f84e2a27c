# Reads what `c++ -E -P -dD` makes of some headers, the line swapgate_second_reading, and the same headers again.
# It fails unless the second reading adds no code and leaves each macro as it was.

$1 == "#define" || $1 == "#undef" {
  name = $2
  sub(/\(.*/, "", name)
  if (is_second && !(name in before)) before[name] = macros[name]
  macros[name] = $1 == "#define" ? $0 : ""
  next
}
is_second && NF > 0 { differs = 1 }
$1 == "swapgate_second_reading" { is_second = 1 }

END {
  for (name in before) if (before[name] != macros[name]) differs = 1
  exit differs || !is_second
}
