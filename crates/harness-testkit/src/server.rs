//! The server: it plays its script, and remembers what it was asked.

use std::collections::HashMap;
use std::io::BufReader;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::{Answer, Recorded, Response, validate};

const PATIENCE: Duration = Duration::from_secs(30);

/// How the server answers one request.
#[derive(Clone)]
pub struct Step(Arc<dyn Fn(&Recorded) -> Response + Send + Sync>);

impl Step {
    /// Decides when the request arrives. The closure returns an [`Answer`], a [`Response`] or a [`Step`].
    pub fn with<S: Into<Self>>(decide: impl Fn(&Recorded) -> S + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |request| (decide(request).into().0)(request)))
    }
}

impl From<Response> for Step {
    fn from(response: Response) -> Self {
        Self(Arc::new(move |_| response.clone()))
    }
}

impl From<Answer> for Step {
    fn from(answer: Answer) -> Self {
        Self(Arc::new(move |request| answer.render(request)))
    }
}

/// Plays its steps in order, and then repeats the last. It stops listening when dropped.
pub struct Server {
    address: SocketAddr,
    state: Arc<Mutex<ScriptState>>,
}

#[derive(Default)]
struct ScriptState {
    script: Vec<Step>,
    routes: HashMap<String, Step>,
    requests: Vec<Arc<Recorded>>,
    others: Vec<Arc<Recorded>>,
    faults: Vec<String>,
    connections: usize,
    stopped: bool,
}

impl Server {
    pub fn start(script: Vec<Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
        let address = listener.local_addr().expect("a listener has an address");
        let state = Arc::new(Mutex::new(ScriptState { script, ..ScriptState::default() }));
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for connection in listener.incoming().flatten().take_while(|_| !lock(&shared).stopped) {
                lock(&shared).connections += 1;
                let state = Arc::clone(&shared);
                thread::spawn(move || serve(&connection, &state));
            }
        });
        Self { address, state }
    }

    /// Answers requests for `path`, such as `/v1/models`, outside the script. Any other such path is a 404.
    #[must_use]
    pub fn route(self, path: &str, step: impl Into<Step>) -> Self {
        lock(&self.state).routes.insert(path.to_owned(), step.into());
        self
    }

    /// The origin, without `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The valid requests for a reply, each of which played a step.
    pub fn requests(&self) -> Vec<Arc<Recorded>> {
        lock(&self.state).requests.clone()
    }

    /// The requests outside the script, such as for the model list.
    pub fn other_requests(&self) -> Vec<Arc<Recorded>> {
        lock(&self.state).others.clone()
    }

    /// Why each invalid request was refused.
    pub fn faults(&self) -> Vec<String> {
        lock(&self.state).faults.clone()
    }

    pub fn connections(&self) -> usize {
        lock(&self.state).connections
    }

    /// Blocks until this many steps have begun.
    pub fn wait_for_requests(&self, count: usize) {
        wait_until("a request", || lock(&self.state).requests.len() >= count);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        lock(&self.state).stopped = true;
        // The listener notices only when it accepts a connection.
        let _ = TcpStream::connect(self.address);
    }
}

fn lock(state: &Mutex<ScriptState>) -> MutexGuard<'_, ScriptState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Polls until something is so, and panics if that takes far too long.
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

fn serve(connection: &TcpStream, state: &Mutex<ScriptState>) {
    let _ = connection.set_nodelay(true);
    let mut reader = BufReader::new(connection);
    while let Some(request) = Recorded::read(&mut reader).map(Arc::new) {
        // The lock is released first, because a step may block or look at the server.
        let step = lock(state).step_for(&request);
        if (step.0)(&request).write(connection).is_err() {
            return;
        }
    }
    let _ = Response::error(400, "not HTTP").write(connection);
}

impl ScriptState {
    fn step_for(&mut self, request: &Arc<Recorded>) -> Step {
        let route = self.routes.get(request.path()).cloned();
        let Some(api) = request.api().filter(|_| route.is_none()) else {
            self.others.push(Arc::clone(request));
            return route.unwrap_or_else(|| Response::error(404, "not found").into());
        };
        if let Err(fault) = validate(api, &request.body) {
            let refusal = Response::json(400, &json!({"error": {"type": "invalid_request_error", "message": fault}}));
            self.faults.push(fault);
            return refusal.into();
        }
        self.requests.push(Arc::clone(request));
        let step = self.script.get(self.requests.len() - 1).or(self.script.last());
        step.cloned().unwrap_or_else(|| Response::error(400, "the script is empty").into())
    }
}
