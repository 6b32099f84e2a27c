# shellcheck shell=bash
# Completion of swapgate for bash. The program itself says what to offer.
_swapgate() {
  local current=$2 line=${COMP_LINE:0:COMP_POINT} words=() word rest index paths offer
  # bash breaks a word at = and :, so pieces with no space between them are joined again.
  for ((index = 0; index < COMP_CWORD; ++index)); do
    word=${COMP_WORDS[index]}
    if [[ $index -gt 0 && $line == "$word"* ]]; then words[-1]+=$word; else words+=("$word"); fi
    line=${line#*"$word"}
  done
  if [[ $line == [[:space:]]* ]]; then words+=("$current"); else words[-1]+=$line; fi

  COMPREPLY=()
  {
    read -r paths
    while IFS=$'\t' read -r offer rest; do
      [[ $offer != "$current"* ]] || COMPREPLY+=("$offer")
    done
  } < <("${1/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)

  case $paths in
    files) rest='file' ;;
    folders) rest='directory' ;;
    programs) rest='command' ;;
    *) return 0 ;;
  esac
  compopt -o filenames
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$rest" -- "$current")
}
complete -F _swapgate swapgate
