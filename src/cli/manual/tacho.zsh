#compdef tacho

_tacho_describe() {
    # @GENERATED@
}

_tacho_program() {
    _command_names -e
}

_tacho() {
    local curcontext=$curcontext
    local -a subcommands specs
    _tacho_describe $words[2]
    if ((CURRENT > 3)) && [[ $words[3] == -- && $specs[-1] == *:_normal ]]; then
        # _arguments would take a -- with no option before it for the program's name.
        shift 3 words
        ((CURRENT -= 3))
        _normal
    elif ((CURRENT > 2)); then
        curcontext=${curcontext%:*:*}:tacho-$words[2]:
        shift words
        ((CURRENT--))
        _arguments -s -S : $specs
    elif [[ $PREFIX == -* ]]; then
        _arguments : '(-)'{-h,--help}'[list the commands]' '(-)--version[print the version]'
    else
        _describe command subcommands
    fi
}

_tacho "$@"
