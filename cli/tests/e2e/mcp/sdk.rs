//! rmcp's client against the server, with the handshake and with the protocol that has none.

use std::process::Stdio;

use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult,
    ElicitationAction, Implementation, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::json;

use crate::edit::block;
use crate::world::World;

/// Approves whatever does not mention `unwanted`.
struct User;

impl ClientHandler for User {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(
            ClientCapabilities::builder().enable_elicitation().build(),
            Implementation::new("test", "1"),
        )
    }

    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let declines = json!(question)["message"]
            .as_str()
            .unwrap()
            .contains("unwanted");
        Ok(ElicitResult::new(if declines {
            ElicitationAction::Decline
        } else {
            ElicitationAction::Accept
        }))
    }
}

async fn use_every_tool(lifecycle: ClientLifecycleMode) {
    let world = World::new();
    let mut command = tokio::process::Command::from(world.gofence(&["mcp", "--policy=supervised"]));
    let mut server = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
    let client = User.serve_with_lifecycle(pipes, lifecycle).await.unwrap();
    let call = async |tool: &'static str, arguments| {
        let request =
            CallToolRequestParams::new(tool).with_arguments(rmcp::model::object(arguments));
        client
            .call_tool(request)
            .await
            .unwrap()
            .structured_content
            .unwrap()
    };

    assert_eq!(client.list_all_tools().await.unwrap().len(), 5);
    assert_eq!(
        call("bash", json!({"command": "touch unwanted"})).await["status"],
        "refused"
    );
    assert!(!world.work.join("unwanted").exists());
    assert_eq!(
        call("bash", json!({"command": "touch wanted && ls wanted"})).await["stdout"],
        "wanted\n"
    );

    let edited = call(
        "edit",
        json!({"edits": block("../outside/report.txt", "report", "approved")}),
    )
    .await;
    assert_eq!(edited["status"], "ok");
    let code = r#"package main
        import "os"
        func main() {
            text, _ := os.ReadFile("../outside/report.txt")
            print(string(text), os.WriteFile("../outside/copy", text, 0o644) == nil)
        }"#;
    assert_eq!(
        call("execute_go_code", json!({"code": code})).await["stderr"],
        "approved\ntrue"
    );

    client.cancel().await.unwrap();
    assert!(server.wait().await.unwrap().success());
}

#[tokio::test]
async fn with_the_handshake() {
    use_every_tool(ClientLifecycleMode::Initialize).await;
}

#[tokio::test]
async fn without_the_handshake() {
    use_every_tool(ClientLifecycleMode::Discover {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
    })
    .await;
}
