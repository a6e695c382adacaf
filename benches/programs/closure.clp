; Every path of a directed graph.

(deftemplate edge (slot from) (slot to))
(deftemplate path (slot from) (slot to))

(defrule direct
  (edge (from ?a) (to ?b))
  =>
  (assert (path (from ?a) (to ?b))))

(defrule extend
  (path (from ?a) (to ?b))
  (edge (from ?b) (to ?c))
  =>
  (assert (path (from ?a) (to ?c))))
