/** Each asks `glidepath __complete`, and falls back on file names when it has no answer. */
export const SCRIPTS = {
  bash: `_glidepath() {
  local IFS=$'\\n'
  COMPREPLY=($(glidepath __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" ":\${COMP_WORDS[COMP_CWORD]}" 2>/dev/null))
}
complete -o default -F _glidepath glidepath`,

  zsh: `#compdef glidepath
_glidepath() {
  local -a found
  found=(\${(f)"$(glidepath __complete -- "\${(@)words[2,CURRENT-1]}" ":\${words[CURRENT]}" 2>/dev/null)"})
  if (( \${#found} )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _glidepath ]]; then _glidepath; else compdef _glidepath glidepath; fi`,

  fish: `function __glidepath
  set -l words (commandline -opc)
  set -e words[1]
  set -l word (commandline -ct)
  set -l found (glidepath __complete -- $words ":$word" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$word"; end
end
complete -c glidepath -f -a '(__glidepath)'`,

  powershell: `Register-ArgumentCompleter -Native -CommandName glidepath -ScriptBlock {
  param($word, $ast, $cursor)
  $words = @($ast.CommandElements | Select-Object -Skip 1 |
    Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
  glidepath __complete '--' @words ":$word" 2>$null
}`,
};
