//! User names that are also words, and would spoil a text if they were replaced all over it.

use crate::text::is_stop_word;

/// Initials and the like are also variables and commands.
const SHORTEST_DISTINCTIVE: usize = 3;

/// What accounts, containers and examples are called.
const ACCOUNTS: &str = "admin administrator agent android ansible api app apps backup bar baz bot \
    build builder cache ci claude client cloud code coder codespace codex config container daemon \
    data database debian default demo deploy dev devel developer docker example fedora files foo \
    gemini git github gitlab guest home host index java jenkins lab linux linuxbrew local mac \
    main media mysql name nginx nobody node operator other owner person postgres prod project \
    projects public python redis repo root ruby runner rust sandbox server service shared site \
    someone src staff student support sys system team temp test tester testing tests tmp \
    ubuntu user username users vagrant vscode web windows work worker workspace www";

/// Given names, family names and nicknames that English or code also uses.
const WORDS: &str = "abs ace amber angel april arch art ash august autumn baker ball bank banks \
    bar base bash bear bell berry best bill bin bird bishop black block blue bond book brand \
    brook brown buck bud buffer bush buzz cab cal cam can carry carter case cash cat chance chase \
    chip chuck clay cliff close cook cross crystal dale dash dawn day dean del derive dip dir doc \
    don dot drew duke earl early east eve faith field fields fish flow ford forest fox frank \
    free frost gates gene glen gold good grace grant gray green grey guy hall hardy harry hash \
    heath hill hope house hunt hunter iris ivy jack jade jay jet job joy june just ken key king \
    kit knight lake lance lane law lead lee len lily lin link little lock long love low major \
    man map mark marks marsh mason master mat max may mick miles mill miller min mod moon more \
    net new nick noble norm north olive page park parker pat path patch pearl penny per pierce \
    pip pop porter post power price prince ram ran ray read red reed rich river rob robin rock \
    rod rose row run rush sage said sandy scout sharp shell short sky small smart snow song spike \
    spring star sterling stone storm strong sue sum summer sun sunny swift tab tag tan terry \
    tip trace val van victor violet wade walker wall ward warren wells west white will win \
    winter wise wolf wood woods young";

/// True for a name such as `test` or `runner`, which as a rule is nobody's.
pub fn is_generic_account(name: &str) -> bool {
    ACCOUNTS
        .split(' ')
        .any(|word| word.eq_ignore_ascii_case(name))
}

pub fn is_ordinary(name: &str) -> bool {
    let name = name.to_lowercase();
    name.chars().count() < SHORTEST_DISTINCTIVE
        || !name.contains(char::is_alphabetic)
        || is_stop_word(&name)
        || is_generic_account(&name)
        || WORDS.split(' ').any(|word| word == name)
}
