# Completion for softdpu. It reads the command's own help, so it knows every verb and option.
# In zsh: autoload -U bashcompinit && bashcompinit, and then source this file.

_softdpu_offer() {
    local match
    COMPREPLY=()
    while IFS= read -r match; do COMPREPLY+=("$match"); done < <(compgen "$@")
}

_softdpu() {
    local tool=${COMP_WORDS[0]} verb=${COMP_WORDS[1]}
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local i words
    COMPREPLY=() # Where nothing is offered, the shell completes file names.

    for ((i = COMP_CWORD - 1; i > 1; --i)); do
        [[ ${COMP_WORDS[i]} == -- || ${COMP_WORDS[i]} == ::: ]] || continue
        if ((i == COMP_CWORD - 1)) && [[ $word != */* ]]; then _softdpu_offer -c -- "$word"; fi
        return
    done

    if ((COMP_CWORD == 1)); then
        words="--help --version $("$tool" --help | sed -n '/^Subcommands/,$s/^  \([a-z-]\+\) .*/\1/p')"
    elif [[ $word == -* ]]; then
        words=$("$tool" "$verb" --help 2>/dev/null | grep -o '^ *\(-.,\)\? *--[a-z-]*' | grep -o -e '--.*')
    elif [[ $previous == --* ]]; then
        words=$("$tool" "$verb" --help 2>/dev/null | grep -F -e "  $previous " |
            sed -n 's/^ *[a-z-]* :\?{\?\([a-z0-9.]\+\([|,][a-z0-9.]\+\)\+\).*/\1/p' | tr '|,' '  ')
    elif [[ $verb == explain ]]; then
        words=$("$tool" explain | awk '{ print $1 }')
    fi
    _softdpu_offer -W "${words:-}" -- "$word"
}

complete -o default -F _softdpu softdpu
