# Bash completion for hipfuse. It needs nothing of the bash-completion package.
# shellcheck shell=bash

_hipfuse_options() {
    local filters='--target --older-than --newer-than --contains'
    case $1 in
    '') echo --version ;;
    run) echo --device --knob --input --output-dir --check --time ;;
    explain) echo --target --knob --json --ir --source --dot ;;
    precompile) echo --target --cache --jobs --shard --vary --unaligned --tune ;;
    'cache list') echo "$filters" --stale --kernels --sort --reverse --limit ;;
    'cache show') echo --graph --source --binary --resources --disassembly ;;
    'cache verify') echo --repair ;;
    'cache prune') echo "$filters" --stale --max-size --dry-run ;;
    'cache export') echo "$filters" --force ;;
    esac
    [[ $1 != cache* ]] || echo --cache --json
    echo --help
}

# Prints the keys that start with $1, in the cache that the line names.
_hipfuse_keys() {
    local at path cache=()
    for ((at = 1; at + 1 < ${#COMP_WORDS[@]}; at++)); do
        [[ ${COMP_WORDS[at]} == --cache ]] || continue
        path=${COMP_WORDS[at + 1]}
        [[ $path != = ]] || path=${COMP_WORDS[at + 2]-}
        cache=(--cache "${path/#\~\//$HOME/}")
    done
    {
        "${COMP_WORDS[0]}" cache list --json "${cache[@]}"
        "${COMP_WORDS[0]}" cache list --json --kernels "${cache[@]}"
    } 2>/dev/null | sed -n 's/^  {"key": "\([0-9a-f]*\)".*/\1/p' | grep "^$1"
}

# Where this offers nothing, Bash offers file names.
_hipfuse() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command='' choices='' at
    local verbs='list show stats verify prune merge export'
    # Bash splits --option=value into three words.
    if [[ $word == = ]]; then
        word=''
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
    for ((at = 2; at < COMP_CWORD; at++)); do
        if [[ $command == cache && " $verbs " == *" ${COMP_WORDS[at]} "* ]]; then
            command+=" ${COMP_WORDS[at]}"
        fi
    done

    case $previous in
    --target) choices='gfx90a gfx942 gfx950 gfx1100 gfx1151 gfx1201 sm_80 sm_90a cpu' ;;
    --device) choices='auto hip cuda cpu' ;;
    --sort) choices='used created size target key compile registers' ;;
    --knob)
        choices=$(echo hipfuse.{vector,chunks,threads,cluster,tile,tf32}= global.benchmarking=)
        compopt -o nospace 2>/dev/null
        ;;
    --shard) choices=auto ;;
    --cache | --input | --output-dir) ;;
    --older-than | --newer-than | --contains | --limit | --max-size | --jobs | -j | --vary)
        compopt +o default 2>/dev/null
        ;;
    *)
        case $command,$word in
        *,-*) choices=$(_hipfuse_options "$command") ;;
        ,*) choices='run explain precompile cache devices' ;;
        cache,*) choices=$verbs ;;
        'cache show',*) [[ $word == *[!0-9a-f]* ]] || choices=$(_hipfuse_keys "$word") ;;
        esac
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _hipfuse hipfuse
