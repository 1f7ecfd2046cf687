import { PROGRAM_FILE } from '../common/help.js';

/** One for each of the program's names, so that their scripts can be loaded together. */
const HELPER = `_${PROGRAM_FILE.replaceAll('-', '_')}`;

/** Each asks `__complete`, and falls back on file names when it has no answer. */
export const SCRIPTS = {
  bash: `${HELPER}() {
  local IFS=$'\\n'
  COMPREPLY=($(${PROGRAM_FILE} __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" ":\${COMP_WORDS[COMP_CWORD]}" 2>/dev/null))
}
complete -o default -F ${HELPER} ${PROGRAM_FILE}`,

  zsh: `#compdef ${PROGRAM_FILE}
${HELPER}() {
  local -a found
  found=(\${(f)"$(${PROGRAM_FILE} __complete -- "\${(@)words[2,CURRENT-1]}" ":\${words[CURRENT]}" 2>/dev/null)"})
  if (( \${#found} )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _${PROGRAM_FILE} ]]; then ${HELPER}; else compdef ${HELPER} ${PROGRAM_FILE}; fi`,

  fish: `function _${HELPER}
  set -l words (commandline -opc)
  set -e words[1]
  set -l word (commandline -ct)
  set -l found (${PROGRAM_FILE} __complete -- $words ":$word" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$word"; end
end
complete -c ${PROGRAM_FILE} -f -a '(_${HELPER})'`,

  powershell: `Register-ArgumentCompleter -Native -CommandName ${PROGRAM_FILE} -ScriptBlock {
  param($word, $ast, $cursor)
  $words = @($ast.CommandElements | Select-Object -Skip 1 |
    Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
  ${PROGRAM_FILE} __complete '--' @words ":$word" 2>$null
}`,
};
