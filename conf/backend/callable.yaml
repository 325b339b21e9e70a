# A Python function of your own: function(request, out, **options).
name: callable
_target_: samelaw.models.own.Function
function: null      # Its dotted name. The study's folder is on the path.
options: null
revision: null      # Required. Change it whenever the model changes.
weights: null       # Files and folders whose bytes also stand for the model.
takes_source: null  # True if it regenerates `request.source`.
batch_size: null    # Requests in one call, for a function(requests, outs); 1.
