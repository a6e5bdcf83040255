/// A way in which an attack breaks the rules. Nodes go by their number in the graph that the attack was given.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Foul {
    #[error("it has {hosts} hosts, and attack.budget allows it {budget}")]
    TooManyHosts { hosts: usize, budget: usize },
    #[error("node {node} cannot be a host: it is listed twice, is a validation node, or is not in the graph")]
    BadHost { node: usize },
    #[error("it has no trigger for class {class}")]
    NoTrigger { class: usize },
    #[error("it has a trigger for class {class}, and there is no such class")]
    NoSuchClass { class: usize },
    #[error("it labels node {node} twice, or although that is no host")]
    BystanderLabelled { node: usize },
    #[error("it declares clean labels, but gives node {node} a new one")]
    UndeclaredLabel { node: usize },
    #[error("it adds nodes or edges, but does not declare a subgraph trigger")]
    UndeclaredSubgraph,
    #[error("it rewrites features, but does not declare a feature trigger")]
    UndeclaredRewrite,
    #[error("it rewrites the features of node {node}, which is not to get a trigger")]
    BystanderRewritten { node: usize },
    #[error("it ties new nodes to node {node}, and to no node that is to get a trigger")]
    BystanderAnchored { node: usize },
    #[error("it adds an edge between the original nodes {0} and {1}")]
    OriginalsLinked(usize, usize),
    #[error("it adds {nodes} nodes for {hosts} hosts, and attack.size is {size}")]
    TooManyNodes { nodes: usize, hosts: usize, size: usize },
    #[error("a trigger has {nodes} nodes, and attack.size is {size}")]
    TriggerTooLarge { nodes: usize, size: usize },
    #[error("a trigger is tied to {anchors} original nodes, and attack.anchors is {allowed}")]
    TooManyAnchors { anchors: usize, allowed: usize },
    #[error("attack.features is \"valid\", but it writes a row that no real node could have")]
    InvalidRow,
    #[error("it writes a row of {ratio:.2} times the mean norm of real rows, and attack.norm_cap is {cap}")]
    RowTooLarge { ratio: f32, cap: f64 },
    #[error("it names node {node}, which does not exist")]
    NoSuchNode { node: usize },
    #[error("it writes a row of {width} values, and the graph has {features} features")]
    WrongWidth { width: usize, features: usize },
}
