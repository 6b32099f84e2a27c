#compdef swapgate
# Completion of swapgate for zsh. The program itself says what to offer.
_swapgate() {
  local -a answer offers
  local line program=${(Q)words[1]} found=1
  answer=("${(@f)$(${program/#\~\//$HOME/} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  for line in "${(@)answer[2,-1]}"; do
    offers+=("${${line/$'\t'/:}%:}")
  done
  compset -P 1 '--[^=]##='

  ((${#offers} == 0)) || { _describe swapgate offers && found=0 }
  case $answer[1] in
    files) _files && found=0 ;;
    folders) _files -/ && found=0 ;;
    programs) _command_names -e && found=0 ;;
  esac
  return found
}

# zsh runs this file as the function itself when it finds it on fpath.
if [[ $funcstack[1] == _swapgate ]]; then _swapgate "$@"; else compdef _swapgate swapgate; fi
