//! The MCP server on stdio. It holds no transaction between requests, and ends when stdin closes.

mod answer;
mod arguments;
mod catalog;
mod request;
mod tools;
mod transport;

use std::fmt::Display;
use std::io::{self, Write};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::archive::Archive;
use crate::error::{At, Error, Result};
use crate::text::{Redactor, shorten};

const MAX_ERROR_CHARS: usize = 2000;

#[derive(Clone)]
struct Server {
    archive: Archive,
}

pub fn serve(archive: Archive) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .at("the MCP server")?;
    let outcome = runtime.block_on(serve_until_closed(Server { archive }));
    // A thread may still be reading stdin, so this must not wait for the threads.
    runtime.shutdown_background();
    outcome
}

async fn serve_until_closed(server: Server) -> Result<()> {
    let service = loop {
        match server.clone().serve(transport::Stdio::default()).await {
            Ok(service) => break service,
            // It came too early. A request has had its error, and the client may yet initialize.
            Err(ServerInitializeError::ExpectedInitializeRequest(Some(_))) => {}
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            Err(cause) => return Err(protocol_failure(cause)),
        }
    };
    service.waiting().await.map_err(protocol_failure)?;
    Ok(())
}

fn protocol_failure(cause: impl Display) -> Error {
    Error::unavailable(format!("MCP: {cause}"), "an agent should start this")
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sessions", env!("CARGO_PKG_VERSION")))
            .with_instructions(catalog::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalog::tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::named(&request.name) else {
            let problem = format!("there is no tool {}", request.name);
            return Err(ErrorData::invalid_params(problem, None));
        };
        let arguments = request.arguments.unwrap_or_default().into();
        let redactor = Redactor::masking();
        let masked = |text: &str| shorten(&redactor.filter(text), MAX_ERROR_CHARS).into_owned();
        let caveat = match tools::catch_up(&self.archive) {
            Some(caveat) => format!("\n{}", masked(&caveat)),
            None => String::new(),
        };
        let content = |text: String| vec![ContentBlock::text(text + &caveat)];
        let archive = self.archive.for_request(&context.meta);
        // A tool's failure is an answer that the model can act on, not an error of the protocol.
        let result = match tools::call(tool, &archive, arguments, &redactor) {
            Ok(text) => CallToolResult::success(content(text)),
            Err(error) => CallToolResult::error(content(masked(&error.with_hint()))),
        };
        if redactor.masked() > 0 {
            // If stderr is closed there is nobody to tell.
            let _ = writeln!(io::stderr(), "Secrets masked: {}.", redactor.masked());
        }
        Ok(result.into())
    }
}
