# Completion of tacho for bash. It works with or without the bash-completion package.
# shellcheck shell=bash disable=SC2207

# Says what kind of word each of a command's options and operands takes. The last operand repeats.
_tacho_describe() {
    commands='' # @GENERATED@
}

# Usage: _tacho_offer KIND TYPED
_tacho_offer() {
    case $1 in
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    pid) COMPREPLY=($(cd /proc && compgen -X '*[!0-9]*' -d -- "$2")) ;;
    word*) COMPREPLY=($(compgen -W "${1#word }" -- "$2")) ;;
    program)
        compopt -o filenames -o default
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
        ;;
    esac
}

# Bash splits words at = and : too. This joins them again, up to the cursor, and notes where each starts.
_tacho_split() {
    local rest=${COMP_LINE:0:COMP_POINT} i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then
            words+=('')
            starts+=("$i")
        fi
        rest=${rest#"${rest%%[![:space:]]*}"}
        words[-1]+=${rest:0:${#COMP_WORDS[i]}}
        rest=${rest:${#COMP_WORDS[i]}}
    done
}

_tacho() {
    local commands words=() starts=() operands=(text) IFS=$' \t\n'
    local -A options=()
    _tacho_split
    _tacho_describe "${words[1]-}"
    local last=$((${#words[@]} - 1)) word=${words[-1]} pending=flag operand=0 options_ended='' i
    if ((last == 1)); then
        [[ $word != -* ]] || commands='--help --version'
        _tacho_offer "word $commands" "$2"
        return
    fi

    for ((i = 2; i < last; i++)); do
        local earlier=${words[i]}
        if [[ $pending != flag ]]; then
            pending=flag
        elif [[ ! $options_ended && $earlier == -- ]]; then
            options_ended=yes
        elif [[ ! $options_ended && $earlier == -?* ]]; then
            # In -qo, the last letter takes the next word.
            while [[ $earlier == -[!-]?* && ${options[${earlier:0:2}]-} == flag ]]; do
                earlier=-${earlier:2}
            done
            [[ $earlier == *=* ]] || pending=${options[$earlier]-flag}
        elif [[ ${operands[0]} == program ]]; then
            if declare -F _command_offset >/dev/null; then
                _command_offset "${starts[i]}"
            else
                _tacho_offer file
            fi
            return
        elif ((operand + 1 < ${#operands[@]})); then
            operand=$((operand + 1))
        fi
    done

    if [[ $pending != flag ]]; then
        _tacho_offer "$pending" "$2"
    elif [[ $options_ended || $word != -* ]]; then
        _tacho_offer "${operands[operand]}" "$2"
    elif [[ $word == --*=* ]]; then
        _tacho_offer "${options[${word%%=*}]-${options[${word%%=*}=]-text}}" "$2"
    else
        COMPREPLY=($(compgen -W "${!options[*]}" -X '-?' -- "$word"))
        [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace
    fi
}

complete -F _tacho tacho
