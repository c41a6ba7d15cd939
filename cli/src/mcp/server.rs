//! Answers the client's requests: lists the tools, and sees each call through its progress,
//! approvals and cancellation.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use gofence_policy_core::Policy;
use gofence_policy_file::{Narrowing, describe};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ElicitRequest, Implementation, InputRequest,
    InputRequiredResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Mutex;

use super::approval::Question;
use super::call::{Call, Event};
use super::{result, tools};
use crate::outcome::Outcome;
use crate::policy_flags::PolicyFlags;

type Context = RequestContext<RoleServer>;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
/// How long a question stays open. The launcher takes silence for no a little later.
const PATIENCE: Duration = Duration::from_secs(290);
const QUESTION_KEY: &str = "approval";

#[derive(Clone)]
pub struct Server(Arc<State>);

struct State {
    /// The policy is loaded again for each call, so that a user who is asked to change it need not restart.
    flags: PolicyFlags,
    /// Found at the start: once the binary is upgraded in place, Linux no longer gives this path.
    gofence: PathBuf,
    /// What the tools' descriptions say is allowed.
    description: Mutex<String>,
    /// Calls that wait for the client to come back with an answer, by their `requestState`.
    paused: Mutex<HashMap<String, (Call, Question)>>,
}

impl Server {
    pub fn new(flags: PolicyFlags, policy: &Policy) -> Self {
        let gofence = std::env::current_exe().unwrap_or_else(|_| "gofence".into());
        Self(Arc::new(State {
            flags,
            gofence,
            description: describe(policy).into(),
            paused: Mutex::default(),
        }))
    }

    fn load(&self, narrowing: Narrowing) -> anyhow::Result<Policy> {
        Ok(self.0.flags.loaded(narrowing)?.policy)
    }

    /// Returns whether the description changed. A broken policy keeps the old one; calls report it.
    async fn refresh_description(&self) -> bool {
        let Ok(policy) = self.load(Narrowing::default()) else {
            return false;
        };
        let fresh = describe(&policy);
        std::mem::replace(&mut *self.0.description.lock().await, fresh.clone()) != fresh
    }

    async fn start(
        &self,
        request: CallToolRequestParams,
        context: &Context,
    ) -> anyhow::Result<Call> {
        if self.refresh_description().await && !is_stateless(context) {
            _ = context.peer.notify_tool_list_changed().await;
        }
        let (work, narrowing) = tools::read(&request.name, request.arguments.unwrap_or_default())?;
        let policy = self.load(narrowing)?;
        Call::start(&self.0.gofence, work, policy, can_elicit(context)).await
    }

    async fn follow(&self, mut call: Call, context: &Context) -> CallToolResponse {
        let mut ticks = tokio::time::interval(PROGRESS_INTERVAL);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = ticks.tick() => report_progress(&call, context).await,
                event = call.next() => match event {
                    Event::Ended(outcome) => return result::of(&outcome).into(),
                    Event::Asked(question) if is_stateless(context) => return self.pause(call, question).await,
                    Event::Asked(question) => _ = tokio::spawn(elicit(question, context.clone())),
                },
            }
        }
    }

    /// Returns the question as the result; the client then repeats its request with the answer.
    async fn pause(&self, call: Call, question: Question) -> CallToolResponse {
        let state = format!("{:016x}", RandomState::new().hash_one(call.started));
        let request = InputRequest::Elicitation(ElicitRequest::new(question.elicitation()));
        let paused = (call, question);
        self.0.paused.lock().await.insert(state.clone(), paused);
        let (server, abandoned) = (self.clone(), state.clone());
        tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            server.0.paused.lock().await.remove(&abandoned);
        });
        let requests = [(QUESTION_KEY.to_owned(), request)];
        InputRequiredResult::new(Some(requests.into()), Some(state)).into()
    }

    async fn resume(
        &self,
        state: &str,
        request: &CallToolRequestParams,
    ) -> Result<Call, ErrorData> {
        let unknown = "requestState is unknown or has expired; its call was stopped";
        let paused = self.0.paused.lock().await.remove(state);
        let (call, question) = paused.ok_or_else(|| ErrorData::invalid_params(unknown, None))?;
        let answers = request.input_responses.as_ref();
        let answer = answers.and_then(|answers| answers.get(QUESTION_KEY));
        if let Some(answer) = answer.and_then(|answer| serde_json::from_value(answer.clone()).ok())
        {
            question.answer(answer);
        }
        Ok(call)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools();
        ServerConfig::new(tools.enable_tool_list_changed().build())
            .with_server_info(Implementation::new("gofence", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        self.refresh_description().await;
        let tools = tools::list(&self.0.description.lock().await);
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
        let answered = async {
            let call = match &request.request_state {
                Some(state) => Ok(self.resume(state, &request).await?),
                None => self.start(request, &context).await,
            };
            Ok(match call {
                Ok(call) => self.follow(call, &context).await,
                Err(error) => result::of(&Outcome::from_error(&error)).into(),
            })
        };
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
