(defrule show-junction (junction (shape ?s) (base ?b)) => (println "junction " ?b " " ?s))
(defrule show-edge (edge (from ?a) (to ?b) (label ?l)) => (println "edge " ?a " " ?b " " ?l))
