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
    if ((CURRENT > 2)); then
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
