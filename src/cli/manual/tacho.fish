# Completion of tacho for fish.

# The commands that run a program. __tacho_valued_COMMAND lists the options whose value is the next word.
set -g __tacho_runners

# The finished words from the command's first operand on.
function __tacho_operands
    set -l words (commandline -opc)
    set -l valued __tacho_valued_$words[2]
    set -e words[1..2]
    while string match -q -- '-*' "$words[1]"
        # In -qo, the last letter takes the next word.
        set -l option (string replace -r -- '^-q+(.)$' '-$1' $words[1])
        set -e words[1]
        test $option = --; and break
        contains -- $option $$valued; and set -e words[1]
    end
    string join \n -- $words
end

function __tacho_is_first
    test (count (commandline -opc)) -eq 1
end

function __tacho_is_in -a command operand_count
    set -l words (commandline -opc)
    test "$words[2]" = $command; or return
    test -z "$operand_count"; or test (count (__tacho_operands)) -eq $operand_count
end

function __tacho_takes_options -a command
    if contains $command $__tacho_runners
        __tacho_is_in $command 0
    else
        __tacho_is_in $command
    end
end

function __tacho_complete_program
    set -l words (__tacho_operands | string escape) (commandline -ct)
    complete --do-complete="$words"
end

complete -c tacho -f
complete -c tacho -n __tacho_is_first -s h -l help -d 'list the commands'
complete -c tacho -n __tacho_is_first -l version -d 'print the version'
# @GENERATED@
