//! Answers the client's requests: lists the tools, and sees each call through its progress,
//! approvals and cancellation.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::call::{Call, Event};
use super::policy::LivePolicy;
use super::question::{Folders, PATIENCE, Question};
use super::rounds::{Paused, Rounds};
use super::stdio::Closing;
use super::{result, tools};
use crate::outcome::Outcome;

type Context = RequestContext<RoleServer>;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
const POLICY_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Server(Arc<State>);

struct State {
    policy: LivePolicy,
    /// Found at the start: once the binary is upgraded in place, Linux no longer gives this path.
    gofence: PathBuf,
    approved: Folders,
    paused: Paused,
    closing: Closing,
}

impl Server {
    pub fn new(policy: LivePolicy, closing: Closing) -> Self {
        Self(Arc::new(State {
            policy,
            gofence: std::env::current_exe().unwrap_or_else(|_| "gofence".into()),
            approved: Folders::default(),
            paused: Paused::default(),
            closing,
        }))
    }

    /// A model that believes the old description would not make the call that shows the new one.
    pub async fn watch_policy(self) {
        loop {
            tokio::time::sleep(POLICY_INTERVAL).await;
            self.0.policy.refresh();
        }
    }

    async fn start(
        &self,
        request: &CallToolRequestParams,
        context: &Context,
    ) -> anyhow::Result<Call> {
        self.0.policy.refresh();
        let arguments = request.arguments.clone().unwrap_or_default();
        let (work, narrowing) = tools::read(&request.name, arguments)?;
        let policy = self.0.policy.load(narrowing)?;
        let approved = can_elicit(context).then(|| self.0.approved.clone());
        Call::start(&self.0.gofence, work, policy, approved).await
    }

    async fn answer(
        &self,
        request: &CallToolRequestParams,
        context: &Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let (mut call, mut rounds, mut open) = match &request.request_state {
            Some(state) => self.0.paused.resume(state, request).await?,
            None => match self.start(request, context).await {
                Ok(call) => (call, Rounds::default(), None),
                Err(error) => return Ok(result::of(&Outcome::from_error(&error), None).into()),
            },
        };
        let mut ticks = tokio::time::interval(PROGRESS_INTERVAL);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            if let Some(question) = open.take().and_then(|question| rounds.admit(question)) {
                return Ok(self
                    .0
                    .paused
                    .pause(request, call, rounds, question)
                    .await
                    .into());
            }
            tokio::select! {
                _ = ticks.tick() => report_progress(&call, context).await,
                event = call.next() => match event {
                    Event::Ended(outcome) => return Ok(result::of(&outcome, rounds.note()).into()),
                    Event::Asked(question) if is_stateless(context) => open = Some(question),
                    Event::Asked(question) => _ = tokio::spawn(elicit(question, context.clone())),
                },
            }
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools();
        ServerConfig::new(tools.enable_tool_list_changed().build())
            .with_server_info(Implementation::new("gofence", env!("CARGO_PKG_VERSION")))
    }

    /// With a handshake, a client hears of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.0.policy.changes();
        tokio::spawn(async move {
            while changes.changed().await.is_ok() {
                _ = context.peer.notify_tool_list_changed().await;
            }
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.0.policy.changes();
        loop {
            tokio::select! {
                // The sink drops what the client did not ask for.
                Ok(()) = changes.changed() => {
                    _ = subscription.sink().notify_tool_list_changed().await;
                }
                () = subscription.cancelled() => return Ok(()),
                () = self.0.closing.wait() => return Ok(()),
            }
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        self.0.policy.refresh();
        let tools = tools::list(&self.0.policy.description());
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        if !tools::NAMES.contains(&&*request.name) {
            let (name, names) = (&request.name, tools::NAMES.join(", "));
            let message = format!("unknown tool {name:?}; the tools are {names}");
            return Err(ErrorData::invalid_params(message, None));
        }
        let answered = self.answer(&request, &context);
        let answer = context.ct.run_until_cancelled(answered).await;
        answer.unwrap_or_else(|| Err(ErrorData::internal_error("the call was cancelled", None)))
    }
}

/// From this version of the protocol on, a server sends no requests of its own.
fn is_stateless(context: &Context) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

/// A capability that names no mode means forms.
fn can_elicit(context: &Context) -> bool {
    let capabilities = context.client_capabilities();
    let elicitation = capabilities.and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

async fn elicit(question: Question, context: Context) {
    let (peer, form) = (context.peer, question.elicitation());
    let asked = peer.create_elicitation_with_timeout(form, Some(PATIENCE));
    if let Ok(answer) = asked.await {
        question.answer(answer);
    }
}

async fn report_progress(call: &Call, context: &Context) {
    if let Some(token) = context.meta.get_progress_token() {
        let seconds = call.started.elapsed().as_secs_f64();
        let message = format!("{} ({seconds:.0} s)", call.activity);
        let progress = ProgressNotificationParam::new(token, seconds).with_message(message);
        _ = context.peer.notify_progress(progress).await;
    }
}
