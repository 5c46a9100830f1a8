# shellcheck shell=bash
# Completion for strobo, in bash, and in zsh after bashcompinit. Every word comes from the program's own help.
# Where this offers nothing, the shell offers file names.

# Prints the choices that the help on stdin gives for an option, such as {text,json} or cpu|wall.
_strobo_choices() {
    grep -E -- "^ +(-[a-z-]+, *)*$1(, *-[a-z-]+)* " | grep -oE '\{[a-z,-]+\}|[a-z]+(\|[a-z]+)+' | tr '{},|' ' '
}

_strobo() {
    local strobo=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]}
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} offered='' line
    local -a kinds=()
    COMPREPLY=()
    if [[ $previous == -- ]]; then
        kinds=(-c)
    elif [[ " ${COMP_WORDS[*]:0:$COMP_CWORD} " == *" -- "* ]]; then
        return
    elif ((COMP_CWORD == 1)); then
        offered="--help --version $("$strobo" --help | sed -nE '/^subcommands:/I,$ s/^  ([a-z]+) .*/\1/p')"
    elif [[ $word == -* ]]; then
        offered=$("$strobo" "$command" --help | grep -oE -- '^ {1,12}-[a-z-]+(, *-[a-z-]+)*' | tr , ' ')
    elif [[ $previous =~ ^-[a-z-]+$ ]]; then
        offered=$("$strobo" "$command" --help | _strobo_choices "$previous")
    fi 2>/dev/null
    while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen "${kinds[@]}" -W "$offered" -- "$word")
}

complete -o default -F _strobo strobo
