//! Mock models for the real clients. Each logs what it is sent to `requests` in the sandbox.

use std::net::{SocketAddr, TcpListener, TcpStream};

use super::*;

pub struct Mock {
    pub url: String,
    _process: Running,
}

pub fn free_address() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap()
}

impl Mock {
    /// `rules` says which tool calls each prompt leads to.
    pub fn anthropic(sandbox: &Sandbox, rules: &Value) -> Self {
        let path = PathBuf::from(sandbox.path("rules"));
        write(&path, rules.to_string());
        Self::start(sandbox, &shared_mock("claude/mock_anthropic.py"), &path)
    }

    pub fn openai_and_gemini(sandbox: &Sandbox) -> Self {
        let program = repository().join("tests/data/mock_models.py");
        Self::start(sandbox, &program, &shared_mock("others/mock_llm.py"))
    }

    fn start(sandbox: &Sandbox, program: &Path, argument: &Path) -> Self {
        let address = free_address();
        let mut python = sandbox.program("/usr/bin/python3");
        python.arg(program).arg(address.port().to_string());
        python.arg(sandbox.path("requests")).arg(argument);
        let process = Running::quietly(&mut python);
        eventually(|| TcpStream::connect(address).map_err(|cause| cause.to_string()));
        Self {
            url: format!("http://{address}"),
            _process: process,
        }
    }
}

fn shared_mock(name: &str) -> PathBuf {
    provided("SESSIONS_SHARED").join("tools/clients").join(name)
}
