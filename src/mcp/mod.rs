//! The MCP server on stdio. It holds no transaction between requests, and ends when stdin closes.

mod answer;
mod catalog;
mod tools;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::error::{At, Error, Result};
use crate::text::Redactor;
pub use tools::Tools;

pub fn serve(tools: Tools) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .at("the MCP server")?;
    let failure = |cause: &dyn std::fmt::Display| {
        Error::unavailable(format!("MCP: {cause}"), "an agent should start this")
    };
    let outcome = runtime.block_on(async {
        match tools.serve(rmcp::transport::stdio()).await {
            Ok(service) => service
                .waiting()
                .await
                .map(drop)
                .map_err(|cause| failure(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failure(&cause)),
        }
    });
    // A thread may still be reading stdin.
    runtime.shutdown_background();
    outcome
}

impl ServerHandler for Tools {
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
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (arguments, redactor) = (
            request.arguments.unwrap_or_default().into(),
            Redactor::masking(),
        );
        let outcome = self.call(&request.name, arguments, &redactor);
        let outcome = outcome.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool {}", request.name), None)
        })?;
        let result = match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(crate::text::shorten(
                &redactor.filter(&error.with_hint()),
                2000,
            ))]),
        };
        if redactor.masked() > 0 {
            let _ = std::io::Write::write_fmt(
                &mut std::io::stderr(),
                format_args!("Secrets masked: {}.\n", redactor.masked()),
            );
        }
        Ok(result.into())
    }
}
