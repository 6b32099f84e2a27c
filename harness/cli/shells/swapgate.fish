# Completion of swapgate for fish. The program itself says what to offer.
function __swapgate_offers
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~/' "$HOME/" $words[1])
    set -l answer ($program __complete $words[2..] "$current" 2>/dev/null)
    set -l option (string match --regex -- '^--[^=]+=' "$current")
    set -l value (string replace --regex -- '^--[^=]+=' '' "$current")

    set -l offers $answer[2..]
    switch "$answer[1]"
        case files
            # For a command that it does not know, fish offers files.
            set -a offers (complete --do-complete "__swapgate_unknown_command $value")
        case folders
            set -a offers (__fish_complete_directories "$value" '')
        case programs
            set -a offers (complete --do-complete "$value")
    end
    string join -- \n "$option"$offers
end

complete --command swapgate --no-files --arguments '(__swapgate_offers)'
